# Compiling a small file is nearly all reading headers, so the sources of a folder are compiled together, as one unit.

# A folder too big to rebuild quickly is cut into several units. Each of these paths starts one, in alphabetical order.
set(SCORIA_UNIT_STARTS server/commands/d server/commands/m tests/commands/h tests/commands/j tests/commands/k
                       tests/commands/p tests/storage/m)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-subobject-linkage) # It takes the files of a unit for headers.
endif()

# Puts each source of the target in its unit.
function(scoria_units target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    set(unit ${folder})
    foreach(start ${SCORIA_UNIT_STARTS})
      cmake_path(GET start PARENT_PATH start_folder)
      if(start_folder STREQUAL folder AND path STRGREATER start)
        set(unit ${start})
      endif()
    endforeach()
    string(MAKE_C_IDENTIFIER ${unit} unit)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${unit})
  endforeach()
endfunction()
