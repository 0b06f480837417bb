find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(absl REQUIRED)
find_package(OpenSSL 3.0 REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(Snappy REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# Its CMake package would also demand the web server and HTTP client of its other parts.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)
add_library(prometheus_core UNKNOWN IMPORTED)
set_target_properties(prometheus_core PROPERTIES IMPORTED_LOCATION ${PROMETHEUS_CORE})

# Earlier releases of cowsql/raft are unsafe, and later ones change who frees what.
set(raft_prefixes $ENV{RAFT_ROOT} ${PROJECT_SOURCE_DIR}/build/deps/libraft/usr)
find_path(RAFT_INCLUDE_DIR raft.h HINTS ${raft_prefixes} PATH_SUFFIXES include REQUIRED)
find_library(RAFT_LIBRARY libraft.a HINTS ${raft_prefixes}
  PATH_SUFFIXES lib lib/${CMAKE_LIBRARY_ARCHITECTURE} REQUIRED)
file(STRINGS ${RAFT_INCLUDE_DIR}/raft.h raft_version REGEX "define RAFT_VERSION_(MAJOR|MINOR|RELEASE) ")
string(REGEX REPLACE "#define [A-Z_]+ " "" raft_version "${raft_version}")
string(REPLACE ";" "." raft_version "${raft_version}")
if(raft_version VERSION_LESS 0.22.1 OR raft_version VERSION_GREATER_EQUAL 0.23)
  message(FATAL_ERROR "cowsql/raft 0.22.1 or a later 0.22 is needed, but ${RAFT_INCLUDE_DIR} has "
                      "'${raft_version}'. Build it from source and set RAFT_ROOT to its prefix.")
endif()
add_library(raft STATIC IMPORTED)
set_target_properties(raft PROPERTIES
  IMPORTED_LOCATION ${RAFT_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${RAFT_INCLUDE_DIR})
