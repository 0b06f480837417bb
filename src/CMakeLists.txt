# A layer includes only layers listed above it; tests/structure checks that against this order.
paceline_layer(base LIBRARIES fmt::fmt PkgConfig::isal absl::strings absl::inlined_vector)
paceline_layer(protocol USES base LIBRARIES ZLIB::ZLIB Snappy::snappy PkgConfig::lz4 PkgConfig::zstd)
paceline_layer(config USES protocol)
paceline_layer(metadata USES config)
paceline_layer(security USES metadata LIBRARIES OpenSSL::Crypto PkgConfig::re2 absl::strings)
paceline_layer(replication USES metadata)
paceline_layer(inspection USES replication)
paceline_layer(controller USES replication security)
paceline_layer(coordinator USES inspection LIBRARIES PkgConfig::re2)
paceline_layer(io USES protocol)
paceline_layer(transport USES io security LIBRARIES OpenSSL::SSL)
paceline_layer(storage USES io replication LIBRARIES absl::flat_hash_map)
paceline_layer(quorum USES storage transport LIBRARIES raft)
paceline_layer(restore USES quorum controller)
paceline_layer(client USES io)
paceline_layer(admin USES client controller inspection LIBRARIES nlohmann_json::nlohmann_json)
paceline_layer(http USES admin transport LIBRARIES Boost::headers prometheus_core)
paceline_layer(shard USES storage transport coordinator)
paceline_layer(api USES shard)
paceline_layer(node USES api restore)
paceline_layer(platform USES io LIBRARIES Threads::Threads spdlog::spdlog)
paceline_layer(cli USES http node platform LIBRARIES CLI11::CLI11)

include(${PROJECT_SOURCE_DIR}/cmake/console.cmake)

target_compile_definitions(paceline_base PUBLIC PACELINE_VERSION="${PROJECT_VERSION}")

add_executable(paceline cli/main.cpp)
target_link_libraries(paceline PRIVATE paceline_cli)

# CLI11 is slow to compile, so it stays out of the files that change more often.
set_source_files_properties(cli/declarer.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
