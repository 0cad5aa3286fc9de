subdir('output')
