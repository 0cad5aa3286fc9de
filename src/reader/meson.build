# Each folder may use those before it.
subdir('tokens')
subdir('isa')
subdir('analysis')
subdir('fit')
subdir('hotspots')
subdir('profile')
