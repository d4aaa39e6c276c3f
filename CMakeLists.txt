cmake_minimum_required(VERSION 3.25)
project(Tessera VERSION 0.1.0 DESCRIPTION "An MPI-5.0 library and launcher built from plugins" LANGUAGES C CXX)

option(TESSERA_BUILD_TESTS "Build the tests and examples (needs GoogleTest and RapidCheck)" OFF)
option(TESSERA_WARNINGS_ARE_ERRORS "Compile with -Werror" OFF)
set(TESSERA_LEAVE_OUT "" CACHE STRING "Components not to build, such as btl/ucx;pmi/pmix")
set(TESSERA_SANITIZE "" CACHE STRING "Sanitizers to build with: thread, or address,undefined")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Precompiled.cmake)
include(cmake/Unity.cmake)
include(cmake/Targets.cmake)
include(cmake/Components.cmake)

# Here and in each folder, a subfolder may use only those added before it. tests/layers checks that.
add_subdirectory(include)
add_subdirectory(sdk)
add_subdirectory(core)
add_subdirectory(info)
add_subdirectory(frameworks)
add_subdirectory(runtime)
add_subdirectory(engine)
add_subdirectory(instance)
add_subdirectory(bindings)
add_subdirectory(tools)
add_subdirectory(components)

include(cmake/Package.cmake)

if(TESSERA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
