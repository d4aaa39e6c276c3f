# Most files take longer to read the standard library's headers than to compile, so those are compiled once.
set(standard_headers
  <algorithm> <array> <atomic> <bit> <charconv> <chrono> <cstdio> <cstring> <deque> <functional> <map> <memory>
  <mutex> <numeric> <optional> <span> <stdexcept> <string> <string_view> <unordered_map> <utility> <vector>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")

# tessera_add_precompiled(NAME HEADER...): the standard headers and these, with the current folder's options.
function(tessera_add_precompiled name)
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_precompile_headers(${name} PRIVATE ${standard_headers} ${ARGN})
endfunction()

# tessera_use_precompiled(NAME TARGET...). The targets must optimise if NAME does, and only then.
function(tessera_use_precompiled name)
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${name})
    target_compile_options(${target} PRIVATE -fPIC)
  endforeach()
endfunction()

# Plugins that use fmt take it as headers only, which is another mode than the product's.
tessera_add_precompiled(precompiled_for_components)
tessera_add_precompiled(precompiled_for_product <fmt/core.h>)
target_include_directories(precompiled_for_product SYSTEM PRIVATE
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
