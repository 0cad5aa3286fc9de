# SQTT_CAPTURE=1 needs the implicit manifest; VK_INSTANCE_LAYERS needs the explicit one in loaders
# before 1.3.247. Library paths are relative, so that a tree can be moved.
activations = {
  'implicit': '''
    "enable_environment": { "SQTT_CAPTURE": "1" },
    "disable_environment": { "SQTT_CAPTURE_DISABLE": "1" },''',
  'explicit': '',
}
manifest_name = 'VkLayer_sqtt_capture.@0@.json'.format(host_machine.cpu_family())

# Takes a folder and a target, and prints the way from one to the other.
relative_path = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']

# The build folder has a share/ of its own, to put on XDG_DATA_DIRS.
trees = {
  'build': {
    'data': meson.project_build_root() / 'share',
    'library': meson.project_build_root() / 'src/layer',
  },
  'install': {
    'data': get_option('prefix') / get_option('datadir'),
    'library': get_option('prefix') / get_option('libdir'),
  },
}

foreach kind, activation : activations
  folder = 'vulkan/@0@_layer.d'.format(kind)
  foreach tree, paths : trees
    library_folder = run_command(
      relative_path,
      paths['data'] / folder,
      paths['library'],
      check: true,
    ).stdout().strip()
    manifest = configure_file(
      input: 'layer.json.in',
      output: '@0@-@1@.json'.format(tree, kind),
      configuration: {
        'activation': activation,
        'bits': cc.sizeof('void *') * 8,
        'library_path': library_folder / 'libVkLayer_sqtt_capture.so',
        'version': meson.project_version(),
      },
    )
    if tree == 'install'
      install_data(manifest, install_dir: get_option('datadir') / folder, rename: manifest_name)
    else
      run_command('install', '-Dm644', manifest, paths['data'] / folder / manifest_name, check: true)
    endif
  endforeach
endforeach
