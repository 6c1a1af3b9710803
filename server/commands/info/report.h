#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "server/config/config.h"
#include "server/exec/runtime.h"
#include "server/stats/telemetry.h"

namespace scoria {

class Transaction;

// The text of INFO, as its sections write it.
struct Report {
  const Runtime& runtime;
  Transaction& txn;
  const Config& config;
  bool follows_own_writes;
  std::string text;

  // No value can start a line of its own.
  template <typename Value>
  void Add(std::string_view name, const Value& value) {
    std::string line = fmt::format("{}:{}", name, value);
    std::ranges::replace_if(
        line, [](char c) { return c == '\r' || c == '\n'; }, ' ');
    text += line + "\r\n";
  }

  void Add(std::string_view name, Counter counter) { Add(name, runtime.telemetry.stats.Get(counter)); }

  // For the things that Redis does and Scoria never does. Monitors index these fields, and 0 is the truth.
  void AddZeros(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) Add(name, 0);
  }

  void AddRatio(std::string_view name, uint64_t dividend, uint64_t divisor) {
    Add(name,
        fmt::format("{:.4f}", static_cast<double>(dividend) / static_cast<double>(std::max<uint64_t>(divisor, 1))));
  }

  void AddHitRate(std::string_view cache, uint64_t hits, uint64_t misses) {
    Add(fmt::format("{}_hits", cache), hits);
    Add(fmt::format("{}_misses", cache), misses);
    AddRatio(fmt::format("{}_hit_rate", cache), hits, hits + misses);
  }

  void AddBytes(std::string_view name, uint64_t bytes) {
    Add(name, bytes);
    size_t unit = 0;
    auto scaled = static_cast<double>(bytes);
    for (; scaled >= 1024 && unit < 5; scaled /= 1024) ++unit;
    Add(fmt::format("{}_human", name), fmt::format("{:.{}f}{}", scaled, unit == 0 ? 0 : 2, "BKMGTP"[unit]));
  }
};

void MemorySection(Report& report);
void PersistenceSection(Report& report);
void StorageSection(Report& report);
void ReplicationSection(Report& report);

}  // namespace scoria
