# The model takes the place of a sanitizer's library.
if(TESSERA_SANITIZE)
  return()
endif()

set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(modelled_rank SHARED
  locking.cpp rank.cpp shared_segment.cpp surroundings.cpp ${PROJECT_SOURCE_DIR}/components/btl/sm/sm.cpp
  ${PROJECT_SOURCE_DIR}/core/sync/biased_locks.cpp ${PROJECT_SOURCE_DIR}/core/sync/wait.cpp)
target_include_directories(modelled_rank PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(modelled_rank PUBLIC Tessera::Plugin)
target_compile_options(modelled_rank PRIVATE -O1 -fsanitize=thread -U_FORTIFY_SOURCE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
target_link_options(modelled_rank PRIVATE
  "SHELL:-Xlinker \"--version-script=${CMAKE_CURRENT_SOURCE_DIR}/rank.map\"" LINKER:-z,relro,-z,now)

# Unlike other test code, this runs long enough to be worth optimising.
add_library(interleaving_model OBJECT explorer.cpp hooks.cpp kernel.cpp memory.cpp process_images.cpp)
target_compile_options(interleaving_model PRIVATE -O2)
tessera_use_precompiled(precompiled_for_product interleaving_model)
tessera_compile_by_folder(interleaving_model)

add_executable(check_interleavings locking_test.cpp shared_segment_test.cpp model_test.cpp queue_test.cpp)
target_link_libraries(check_interleavings PRIVATE interleaving_model modelled_rank test_main)
tessera_use_precompiled(precompiled_for_tests check_interleavings)
add_test(NAME interleaving COMMAND check_interleavings)
set_tests_properties(interleaving PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
