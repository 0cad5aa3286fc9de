# Each folder may use those before it.
subdir('tokens')
subdir('analysis')
subdir('fit')
subdir('profile')
