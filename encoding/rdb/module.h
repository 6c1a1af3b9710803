// How the RDB format frames a module's value: an id, and then fields, each after a tag that gives its kind.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/rdb/io.h"

namespace scoria::rdb {

inline constexpr uint64_t kModuleEnd = 0;
inline constexpr uint64_t kModuleSigned = 1;
inline constexpr uint64_t kModuleUnsigned = 2;
inline constexpr uint64_t kModuleFloat = 3;
inline constexpr uint64_t kModuleDouble = 4;
inline constexpr uint64_t kModuleString = 5;

// An id is a name of nine of these, at six bits each, and then ten bits for the version of the encoding.
inline constexpr std::string_view kModuleLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

constexpr uint64_t ModuleId(std::string_view name, uint64_t encoding) {
  uint64_t id = 0;
  for (const char letter : name) id = id << 6 | kModuleLetters.find(letter);
  return id << 10 | encoding;
}

inline std::string ModuleName(uint64_t id) {
  std::string name;
  for (int shift = 58; shift >= 10; shift -= 6) name += kModuleLetters[id >> shift & 63];
  return name;
}

// Nine letters tell an operator little, so the types of the well-known modules come with the module's name.
inline std::string DescribeModule(uint64_t id) {
  constexpr std::pair<std::string_view, std::string_view> kMakers[] = {
      {"MBbloom", "RedisBloom"},   {"CMSk-", "RedisBloom"},      {"TopK-", "RedisBloom"},
      {"TDIS-", "RedisBloom"},     {"TSDB-", "RedisTimeSeries"}, {"ft_", "RediSearch"},
      {"scdtype", "RediSearch"},   {"trietype", "RediSearch"},   {"graph", "RedisGraph"},
      {"GearsType", "RedisGears"}, {"vectorset", "vector sets"}, {"bloomfltr", "valkey-bloom"}};
  std::string name = ModuleName(id);
  for (const auto& [prefix, maker] : kMakers) {
    if (name.starts_with(prefix)) return "the module type " + name.append(" (").append(maker) + ')';
  }
  return "the module type " + name;
}

inline void WriteModuleUnsigned(Output& out, uint64_t number) {
  out.Length(kModuleUnsigned);
  out.Length(number);
}

inline void WriteModuleString(Output& out, std::string_view bytes) {
  out.Length(kModuleString);
  out.String(bytes);
}

inline uint64_t ReadModuleUnsigned(Input& in) {
  Require(in.Length() == kModuleUnsigned, "a module's value lacks a number");
  return in.Length();
}

inline std::string ReadModuleString(Input& in) {
  Require(in.Length() == kModuleString, "a module's value lacks a string");
  return in.String();
}

}  // namespace scoria::rdb
