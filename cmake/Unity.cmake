# Neighbouring files use the same templates, so a folder compiles faster as one unit. In return, the private
# names of a folder's files must differ.
option(TESSERA_UNITY_BUILD "Compile the files of a folder together; turn it off to rebuild single files quickly" ON)

# tessera_compile_by_folder(TARGET...), once the targets have all their sources. Files that have options of their
# own stay apart, and so do generated ones, which are large, and those in which gnu::flatten would inline the
# whole folder.
function(tessera_compile_by_folder)
  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${TESSERA_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
    # GCC takes an included .cpp file for a header, whose private types would differ from unit to unit.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
    get_target_property(sources ${target} SOURCES)
    get_target_property(base ${target} SOURCE_DIR)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
      get_source_file_property(is_generated ${source} TARGET_DIRECTORY ${target} GENERATED)
      if(is_generated)
        continue()
      endif()
      file(STRINGS ${source} flattened REGEX "gnu::flatten")
      if(NOT flattened)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
      endif()
    endforeach()
  endforeach()
endfunction()
