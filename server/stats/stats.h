#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/mutex.h"

namespace scoria {

struct CommandEntry;
struct TransactionTally;

// How often idle clients are looked for.
inline constexpr int kHousekeepingsPerSecond = 10;

enum class Counter {
  kConnectionsAccepted,
  kConnectionsRejected,
  kInputLimitDisconnections,
  kOutputLimitDisconnections,
  kBytesReceived,
  kBytesSent,
  kErrorReplies,
  kKeyHits,
  kKeyMisses,
  kExpiredKeys,
  kExpiredMembers,
  kEvictedKeys,
  kEvictedClients,
  kFullSyncs,
  kResumedSyncs,
  kRefusedResumptions,
  kHotReads,
  kHotMisses,
  kColdReads,
  kCount,
};

// Durations in buckets that are each a quarter of a power of two wide.
struct LatencyHistogram {
  static constexpr size_t kBuckets = 104;
  static size_t BucketOf(uint64_t duration_us);
  static uint64_t UpperBoundUs(size_t bucket);

  uint64_t total() const;
  uint64_t PercentileUs(double percent) const;

  std::array<uint64_t, kBuckets> counts{};
};

struct CommandTotals {
  LatencyHistogram latency;  // Its total is the number of calls.
  uint64_t duration_us = 0;
  uint64_t rejected = 0;
  uint64_t failed = 0;
};

// The figures behind INFO. Thread-safe, and threads that record seldom share a cache line.
class Stats {
 public:
  Stats();
  ~Stats();

  void Add(Counter counter, uint64_t amount = 1);
  void RecordCall(const CommandEntry& command, int64_t duration_us, bool failed);
  void RecordRejection(const CommandEntry& command);
  void RecordError(std::string_view text);
  void RecordTransaction(const TransactionTally& tally);
  // Call it several times a second, to keep `rates` current.
  void Sample(int64_t steady_us);
  void Reset();

  uint64_t Get(Counter counter) const;
  uint64_t commands() const;
  struct Rates {  // In a second.
    uint64_t commands = 0;
    uint64_t bytes_received = 0;
    uint64_t bytes_sent = 0;
  };
  Rates rates() const;
  CommandTotals TotalsOf(const CommandEntry& command) const;
  std::map<std::string, uint64_t> ErrorsByCode() const;

 private:
  struct Shard;
  Shard& LocalShard();

  std::unique_ptr<Shard[]> shards_;
  mutable Mutex mutex_;
  std::map<std::string, uint64_t> errors_ ABSL_GUARDED_BY(mutex_);
  int64_t sampled_at_us_ ABSL_GUARDED_BY(mutex_) = 0;
  Rates sampled_totals_ ABSL_GUARDED_BY(mutex_);
  Rates rates_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
