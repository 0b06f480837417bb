cmake_minimum_required(VERSION 3.25)
project(paceline VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/layer.cmake)

add_subdirectory(src)
add_subdirectory(sim)
add_subdirectory(tests)
add_subdirectory(bench)

include(cmake/install.cmake)
