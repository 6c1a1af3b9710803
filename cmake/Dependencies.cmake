find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(FastFloat CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Protobuf REQUIRED)
find_package(spdlog CONFIG REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Sanitizers bring an allocator of their own.
if(NOT SCORIA_SANITIZE)
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  set(SCORIA_ALLOCATOR PkgConfig::jemalloc)
endif()

# RocksDB comes last, so that its prefix can supply nothing but its own dependencies. No version is asked for: CMake
# would pass over every other major release.
set(SCORIA_ROCKSDB_PREFIX "" CACHE PATH "Where RocksDB is installed; empty for the system's")
list(PREPEND CMAKE_PREFIX_PATH ${SCORIA_ROCKSDB_PREFIX})
unset(RocksDB_DIR CACHE)
find_package(RocksDB CONFIG REQUIRED)
message(STATUS "RocksDB ${RocksDB_VERSION} from ${RocksDB_DIR}")
if(SCORIA_ROCKSDB_PREFIX)
  # A RocksDB built elsewhere may need the newer libstdc++ that lies beside it.
  set(CMAKE_BUILD_RPATH ${SCORIA_ROCKSDB_PREFIX}/lib)
  set(CMAKE_INSTALL_RPATH ${SCORIA_ROCKSDB_PREFIX}/lib)
endif()
