# Bundles the console and compiles it into the http layer.
find_program(ESBUILD esbuild REQUIRED)

set(console_source ${PROJECT_SOURCE_DIR}/console)
set(console_bundle ${PROJECT_BINARY_DIR}/console)
file(GLOB_RECURSE console_inputs CONFIGURE_DEPENDS ${console_source}/src/*)

add_custom_command(
  OUTPUT ${console_bundle}/console_files.cpp
  COMMAND ${ESBUILD} ${console_source}/src/main.ts --bundle --minify --format=esm --target=es2022
          --log-level=warning --outfile=${console_bundle}/console.js
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${console_source} -DBUNDLE=${console_bundle}
          -P ${CMAKE_CURRENT_LIST_DIR}/embed_console.cmake
  DEPENDS ${console_inputs} ${console_source}/index.html ${console_source}/icon.svg
          ${CMAKE_CURRENT_LIST_DIR}/embed_console.cmake
  COMMENT "Bundling the console")

target_sources(paceline_http PRIVATE ${console_bundle}/console_files.cpp)
set_source_files_properties(${console_bundle}/console_files.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
