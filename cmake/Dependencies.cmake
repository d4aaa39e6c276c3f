# What every build needs. docs/installing.md lists the versions that have been built.
find_package(Threads REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
include(${CMAKE_CURRENT_LIST_DIR}/Boost.cmake)

find_package(fmt 9 REQUIRED)
add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)  # Without it, the <fmt/core.h> of fmt 12.2 lacks fmt::format.

find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED hwloc>=2.4 hwloc<3)
pkg_check_modules(libdw REQUIRED libdw>=0.176)
pkg_check_modules(openssl REQUIRED libcrypto>=3 libssl>=3)

# Where GNU's libiconv lies among those libraries, as with conda, its header hides that of the C library.
find_library(TESSERA_ICONV_LIBRARY iconv HINTS ${libdw_LIBRARY_DIRS} ${hwloc_LIBRARY_DIRS})

# hwloc, libdw and OpenSSL are loaded on demand, so the linker does not record where they are. Those in the
# system's folders need no run path, which would only lengthen each search.
set(run_path ${hwloc_LIBRARY_DIRS} ${libdw_LIBRARY_DIRS} ${openssl_LIBRARY_DIRS})
list(FILTER run_path EXCLUDE REGEX "^(/usr)?/lib(64|/${CMAKE_LIBRARY_ARCHITECTURE})?/?$")
list(APPEND CMAKE_BUILD_RPATH ${run_path})
list(APPEND CMAKE_INSTALL_RPATH ${run_path})
