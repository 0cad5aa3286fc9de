# Each folder may use those before it, and tokens/, which the top level has built.
subdir('isa')
subdir('analysis')
subdir('fit')
subdir('hotspots')
subdir('profile')
