add_executable(paceline-relay relay.cpp)
target_link_libraries(paceline-relay PRIVATE paceline_base Threads::Threads)

find_package(benchmark REQUIRED)
add_executable(paceline-hot-paths hot_paths.cpp)
target_link_libraries(paceline-hot-paths PRIVATE paceline_replication benchmark::benchmark_main)
