# Plugins, ours too, see nothing but the build tree's copy of the installed headers.
add_library(tessera_plugin INTERFACE)
add_library(Tessera::Plugin ALIAS tessera_plugin)
set_target_properties(tessera_plugin PROPERTIES EXPORT_NAME Plugin)
target_include_directories(tessera_plugin INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:include>)
# The SDK starts threads and opens libraries. Before version 2.34, glibc has those functions in libraries of their own.
# There libstdc++ has threads only if libpthread is loaded no later than itself, so that is linked even if unused.
target_link_libraries(tessera_plugin INTERFACE -Wl,--push-state,--no-as-needed,-lpthread,--pop-state ${CMAKE_DL_LIBS})

file(GLOB headers CONFIGURE_DEPENDS tessera/*.h)
tessera_install_files(include/tessera ${headers})
