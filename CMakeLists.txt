cmake_minimum_required(VERSION 3.25)
project(Scoria VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(SCORIA_WERROR "Treat compiler warnings as errors" OFF)
option(SCORIA_TESTS "Build the tests" OFF)
option(SCORIA_FUZZ "Build the fuzzers, which need clang" OFF)
set(SCORIA_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(cmake/Toolchain.cmake)
include(cmake/Units.cmake)
include(cmake/Dependencies.cmake)

# A layer is every source file under its folder, but for a program's main.cc.
function(scoria_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(scoria_${name} STATIC ${sources})
  scoria_units(scoria_${name})
  target_include_directories(scoria_${name} PUBLIC ${PROJECT_SOURCE_DIR})
endfunction()

file(GLOB protos CONFIGURE_DEPENDS encoding/*.proto)
add_library(scoria_messages STATIC ${protos})
protobuf_generate(TARGET scoria_messages IMPORT_DIRS ${PROJECT_SOURCE_DIR})
target_include_directories(scoria_messages SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(scoria_messages PUBLIC protobuf::libprotobuf-lite)

scoria_layer(base)
target_link_libraries(scoria_base PUBLIC fmt::fmt absl::function_ref absl::strings absl::time Threads::Threads
                      PRIVATE FastFloat::fast_float OpenSSL::Crypto PkgConfig::xxhash spdlog::spdlog)
set_property(SOURCE base/version.cc PROPERTY COMPILE_DEFINITIONS SCORIA_VERSION="${PROJECT_VERSION}")

scoria_layer(encoding)
target_link_libraries(scoria_encoding PUBLIC scoria_base
                      PRIVATE scoria_messages PkgConfig::lzf absl::flat_hash_map nlohmann_json::nlohmann_json simdjson::simdjson)

scoria_layer(protocol)
target_link_libraries(scoria_protocol PUBLIC scoria_encoding)

scoria_layer(storage)
target_link_libraries(scoria_storage
                      PUBLIC scoria_encoding absl::inlined_vector absl::flat_hash_map absl::flat_hash_set absl::btree
                             absl::cleanup
                      PRIVATE RocksDB::rocksdb-shared PkgConfig::curl PkgConfig::pugixml PkgConfig::re2 PkgConfig::sodium)

scoria_layer(server)
target_link_libraries(scoria_server PUBLIC scoria_protocol scoria_storage
                      PRIVATE OpenSSL::SSL PkgConfig::curl nlohmann_json::nlohmann_json ${LUA_CJSON} ${LUA_BITOP} PkgConfig::lua)

add_executable(scoria-server server/app/main.cc)
target_link_libraries(scoria-server PRIVATE scoria_server ${SCORIA_ALLOCATOR})

file(GLOB admin_sources CONFIGURE_DEPENDS tools/admin/*.cc)
add_executable(scoria-admin ${admin_sources})
scoria_units(scoria-admin)
target_link_libraries(scoria-admin PRIVATE scoria_server CLI11::CLI11)

file(GLOB load_sources CONFIGURE_DEPENDS tools/load/*.cc)
add_executable(scoria-load ${load_sources})
scoria_units(scoria-load)
target_link_libraries(scoria-load PRIVATE scoria_protocol CLI11::CLI11)

add_executable(scoria-bare tools/bare/bare_store.cc tools/bare/main.cc tools/load/workload.cc)
target_link_libraries(scoria-bare
                      PRIVATE scoria_protocol scoria_storage CLI11::CLI11 RocksDB::rocksdb-shared ${SCORIA_ALLOCATOR})

include(cmake/Package.cmake)

if(SCORIA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SCORIA_TESTS OR SCORIA_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
