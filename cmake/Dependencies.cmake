find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(FastFloat CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Protobuf REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.88)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(pugixml REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# The C++ build of Lua raises errors as exceptions, so that destructors run. Its two libraries are linked by name and
# statically, because their own descriptions would pull in the plain build.
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.1-c++)
find_library(LUA_CJSON NAMES liblua5.1-cjson.a REQUIRED)
find_library(LUA_BITOP NAMES liblua5.1-bitop.a REQUIRED)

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
