# The loader's auditor. Every process of a job loads it, so it stands on no library, not even C's.
add_library(compat_redirect MODULE auditor.cpp restart.cpp system.cpp)
target_include_directories(compat_redirect PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(compat_redirect PRIVATE -O2 -fno-exceptions -fno-rtti -fno-stack-protector
  -fno-sanitize=all -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
target_compile_options(compat_redirect PRIVATE -fno-builtin-bcmp)  # Clang would call that in place of memcmp.
set_source_files_properties(system.cpp PROPERTIES COMPILE_OPTIONS -ffreestanding)
target_link_options(compat_redirect PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs,-z,noseparate-code,-z,norelro)
set_target_properties(compat_redirect PROPERTIES PREFIX "" OUTPUT_NAME redirect
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${compat_folder})
install(TARGETS compat_redirect LIBRARY DESTINATION ${compat_folder})
