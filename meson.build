project(
  'sqtt-capture',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DSQTT_CAPTURE_VERSION="@0@"'.format(meson.project_version()),
  '-DHASH_NONFATAL_OOM=1',
  '-DXXH_INLINE_ALL',
  '-fvisibility=hidden',
  '-Wconversion',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wundef',
  '-Wno-missing-field-initializers',
  language: 'c',
)

# Without this, a prefetch for writing only reads, and leaves the line shared with another core.
if host_machine.cpu_family() == 'x86_64'
  add_project_arguments('-mprfchw', language: 'c')
endif

# Programs built without a sanitizer load the layer, so the runtime must be a shared library.
if cc.get_id() == 'clang' and get_option('b_sanitize') != 'none'
  clang_runtimes = run_command(cc, '-print-runtime-dir', check: true).stdout().strip()
  add_project_link_arguments('-shared-libsan', '-Wl,-rpath,' + clang_runtimes, language: 'c')
endif

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

project_include = include_directories('include')
threads_dep = dependency('threads')
libdrm_dep = dependency('libdrm', include_type: 'system')
libdrm_amdgpu_dep = dependency('libdrm_amdgpu', include_type: 'system')
vulkan_dep = dependency('vulkan')
xxhash_headers_dep = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)

# Each folder may use those before it.
subdir('src/util')
subdir('src/settings')
subdir('src/context')
subdir('src/result')
subdir('src/control')
subdir('src/sqtt')
subdir('src/rewrite')
subdir('src/winsys')
subdir('src/rgp')
# The one part of the reader that the layer uses: it measures how far an overflowed trace got.
subdir('src/reader/tokens')
subdir('src/tracer')
subdir('src/guardian')
subdir('src/trigger')
subdir('src/layer')

subdir('manifest')

if get_option('tool')
  json_dep = dependency('json-c', include_type: 'system')
  subdir('src/reader')
  subdir('tools')
endif

if get_option('tests')
  subdir('tests')
  subdir('bench')
endif
