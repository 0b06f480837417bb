file(GLOB target_sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(paceline_fuzz_targets STATIC ${target_sources})
target_link_libraries(paceline_fuzz_targets PUBLIC
  paceline_controller paceline_coordinator paceline_http paceline_quorum paceline_sim_world)

add_executable(test-fuzz replay_test.cpp)
target_compile_definitions(test-fuzz PRIVATE
  PACELINE_FUZZ_REGRESSIONS="${CMAKE_CURRENT_SOURCE_DIR}/regressions")
target_link_libraries(test-fuzz PRIVATE paceline_fuzz_targets GTest::gtest_main)
add_dependencies(paceline-tests test-fuzz)

if(PACELINE_LIBFUZZER)
  add_executable(paceline-fuzz libfuzzer_main.cpp)
  target_link_libraries(paceline-fuzz PRIVATE paceline_fuzz_targets)
  target_link_options(paceline-fuzz PRIVATE -fsanitize=fuzzer)
endif()
