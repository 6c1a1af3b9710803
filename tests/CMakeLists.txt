find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(scoria_test_support STATIC ${support_sources})
target_link_libraries(scoria_test_support PUBLIC scoria_server GTest::gmock
                      PRIVATE RocksDB::rocksdb-shared)
scoria_units(scoria_test_support)
set_property(SOURCE support/paths.cc PROPERTY COMPILE_DEFINITIONS
             SCORIA_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" SCORIA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# These see RocksDB, so they compile again for each version of it. Their neighbours need not.
set_property(SOURCE support/faulty_files.cc storage/rocksdb_rules_test.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
# Left out of the link of a program that has a main of its own.
set_property(SOURCE support/main.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

# Each folder is one program, and one label for `ctest -L`.
foreach(suite unit storage commands differential process replication cluster backup integration)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cc)
  add_executable(${suite}_test ${sources})
  target_link_libraries(${suite}_test PRIVATE scoria_test_support)
  scoria_units(${suite}_test)
  gtest_discover_tests(${suite}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS ${suite} TIMEOUT 600)
endforeach()

target_link_libraries(commands_test PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(integration_test PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(storage_test PRIVATE RocksDB::rocksdb-shared PkgConfig::lzf)
add_dependencies(storage_test scoria-admin)
add_dependencies(process_test scoria-server scoria-admin)
add_dependencies(integration_test scoria-server)
add_dependencies(differential_test scoria-server scoria-admin)
target_sources(backup_test PRIVATE replication/group.cc)
target_sources(cluster_test PRIVATE replication/every_write.cc replication/group.cc)
add_dependencies(cluster_test scoria-server scoria-admin)
add_dependencies(backup_test scoria-server scoria-admin)
add_dependencies(replication_test scoria-server scoria-admin)
