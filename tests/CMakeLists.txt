find_package(GTest REQUIRED)

# Tests are compiled without optimisation, which takes a third of the time.
add_compile_options(-O0)

# One program for each folder, so that each links only the layers that it tests.
function(paceline_test_program name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_dependencies(paceline-tests ${name})
endfunction()

add_custom_target(paceline-tests)
paceline_test_program(test-logic unit/logic paceline_admin paceline_coordinator)
paceline_test_program(test-storage unit/storage paceline_restore paceline_sim_world)
paceline_test_program(test-sim sim paceline_sim)
paceline_test_program(test-scenarios scenarios paceline_sim paceline_admin)

add_executable(paceline-codec-echo tools/codec_echo.cpp)
target_link_libraries(paceline-codec-echo PRIVATE paceline_protocol)

add_executable(paceline-settings-page tools/settings_page.cpp)
target_link_libraries(paceline-settings-page PRIVATE paceline_config)

add_dependencies(paceline-tests paceline-codec-echo paceline-settings-page)

add_subdirectory(fuzz)
