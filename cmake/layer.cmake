# paceline_layer(<name> USES <layer>... LIBRARIES <target>...)
#
# Builds src/<name>/, with the code generated from schemas/<name>/, as the library paceline_<name>.
function(paceline_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/${name}/*.schema)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

  set(generated_root ${PROJECT_BINARY_DIR}/generated)
  if(schemas)
    set(outputs ${generated_root}/${name}/codec.cpp)
    foreach(schema ${schemas})
      cmake_path(GET schema STEM stem)
      list(APPEND outputs ${generated_root}/${name}/${stem}.h)
    endforeach()
    file(GLOB generator ${PROJECT_SOURCE_DIR}/schemas/codegen/*.py)
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND Python3::Interpreter -B -m codegen ${generated_root}/${name} ${schemas}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/schemas
      DEPENDS ${schemas} ${generator}
      COMMENT "Generating the ${name} codec")
    list(APPEND sources ${outputs})
  endif()

  add_library(paceline_${name} STATIC ${sources})
  target_include_directories(paceline_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${generated_root})
  list(TRANSFORM layer_USES PREPEND paceline_)
  target_link_libraries(paceline_${name} PUBLIC ${layer_USES} ${layer_LIBRARIES})
endfunction()
