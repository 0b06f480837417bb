# The simulated hardware. It knows nothing of Kafka, so unit tests use it too.
file(GLOB world_sources CONFIGURE_DEPENDS world/*.cpp)
add_library(paceline_sim_world STATIC ${world_sources})
target_include_directories(paceline_sim_world PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(paceline_sim_world PUBLIC paceline_io)

# The checker, and the cluster, clients and faults of a run.
file(GLOB sim_sources CONFIGURE_DEPENDS check/*.cpp run/*.cpp faults/*.cpp)
add_library(paceline_sim STATIC ${sim_sources})
target_link_libraries(paceline_sim PUBLIC paceline_sim_world paceline_client paceline_node)

add_executable(paceline-sim main.cpp)
target_link_libraries(paceline-sim PRIVATE paceline_sim CLI11::CLI11)
