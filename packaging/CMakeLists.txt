set(share ${PROJECT_BINARY_DIR}/share)

# tessera_add_pkg_config(LIBRARIES NAME...)
function(tessera_add_pkg_config libraries)
  foreach(name IN LISTS ARGN)
    configure_file(tessera.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
  endforeach()
endfunction()

# Meson asks for Open MPI's names before it tries a wrapper, and Debian's makefiles ask for mpi-c and its kin.
tessera_add_pkg_config("-lmpi_abi" tessera mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx)
if(TARGET mpi_fortran)
  tessera_add_pkg_config("-lmpi_fortran -lmpi_abi" tessera-fortran mpi-fort ompi-fort)
endif()

configure_file(modulefile.in ${share}/modulefiles/tessera/${PROJECT_VERSION} @ONLY)

if(CMAKE_CROSSCOMPILING)
  message(NOTICE "Leaving out the man pages and the completion, as only a native build can run what they describe.")
  return()
endif()

# The reference of parameters is that of this build's components.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
list(FILTER pages EXCLUDE REGEX "/parameter-reference.md$")
tessera_find_targets(components ${PROJECT_SOURCE_DIR}/components)
list(FILTER components INCLUDE REGEX "^mca_")

set(generated
  ${share}/bash-completion/completions/mpiexec
  ${share}/doc/tessera/parameter-reference.md
  ${share}/man/man1/mpicc.1
  ${share}/man/man1/mpichversion.1
  ${share}/man/man1/mpiexec.1
  ${share}/man/man1/ompi_info.1
  ${share}/man/man1/tessera_doctor.1
  ${share}/man/man1/tessera_info.1
  ${share}/man/man1/tessera_tune.1)
add_custom_command(
  OUTPUT ${generated}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${PROJECT_BINARY_DIR} ${PROJECT_VERSION}
  DEPENDS generate.py man_pages.py roff.py completion.bash.in ${pages} mpicc mpiexec tessera_doctor
    tessera_info_program tessera_tune ${components}
  COMMENT "Generating the programs' man pages and the completion"
  VERBATIM)

set(generator ${PROJECT_SOURCE_DIR}/bindings/generator)
file(GLOB function_sources CONFIGURE_DEPENDS man/*.txt man/functions/*.txt ${generator}/*.py
  ${PROJECT_SOURCE_DIR}/bindings/api/*.api ${PROJECT_SOURCE_DIR}/bindings/fortran/*.api)
add_custom_command(
  OUTPUT ${share}/man/man7/tessera.7
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${generator} $<TARGET_FILE:Python3::Interpreter> -B
          ${CMAKE_CURRENT_SOURCE_DIR}/function_pages.py ${share} ${PROJECT_VERSION}
  DEPENDS function_pages.py function_entries.py function_synopses.py man_pages.py roff.py man/tessera.md
    ${function_sources} ${PROJECT_SOURCE_DIR}/include/tessera/abi.h
  COMMENT "Generating the functions' man pages"
  VERBATIM)

file(GLOB pictures CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.png ${PROJECT_SOURCE_DIR}/docs/*.svg)
set(manual ${pages} ${pictures} ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/LICENSE)
add_custom_command(
  OUTPUT ${share}/doc/tessera/index.md
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/installed_manual.py ${share}/doc/tessera ${manual}
  DEPENDS installed_manual.py ${manual} ${PROJECT_SOURCE_DIR}/README.md
  COMMENT "Preparing the manual for installation"
  VERBATIM)

add_custom_target(tessera_manual ALL
  DEPENDS ${generated} ${share}/man/man7/tessera.7 ${share}/doc/tessera/index.md)

install(DIRECTORY ${share}/bash-completion ${share}/doc ${share}/man ${share}/modulefiles DESTINATION share)
