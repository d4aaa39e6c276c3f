# What the components for other launchers have in common. Each links its own copy.
add_library(pmi_shared STATIC connection.cpp inheritance.cpp replies.cpp wire_client.cpp)
target_link_libraries(pmi_shared PUBLIC Tessera::Plugin Threads::Threads)
set_target_properties(pmi_shared PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
tessera_compile_by_folder(pmi_shared)
