# A toolchain file for 64-bit ARM: Debian's cross compiler builds, and qemu-user runs what it built.
# The arm64 libraries are unpacked in the build tree's libraries/; "./dev aarch64" puts them there.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# The host's gfortran must not be taken in its place.
find_program(CMAKE_Fortran_COMPILER aarch64-linux-gnu-gfortran)

# CMake reads this file again for each trial build, which has a build tree of its own.
if(NOT unpacked)
  set(unpacked ${CMAKE_BINARY_DIR}/libraries)
endif()
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES unpacked)
set(unpacked_libraries ${unpacked}/usr/lib/aarch64-linux-gnu)
list(APPEND CMAKE_PREFIX_PATH ${unpacked}/usr)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${unpacked})
set(ENV{PKG_CONFIG_LIBDIR} ${unpacked_libraries}/pkgconfig)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${unpacked}/usr/include/aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${unpacked_libraries})

# Boost is only headers, which are the same for every CPU.
set(Boost_INCLUDE_DIR /usr/include)

# The cross compiler's C library comes without iconv's converters.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu
  -E LD_LIBRARY_PATH=${unpacked_libraries} -E GCONV_PATH=${unpacked_libraries}/gconv)
