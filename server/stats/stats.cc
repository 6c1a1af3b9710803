#include "server/stats/stats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "server/spec/command_table.h"
#include "storage/engine/transaction.h"

namespace scoria {
namespace {

constexpr size_t kShards = 4;
constexpr size_t kMaxErrorCodes = 128;  // Scripts can make up any number.
constexpr size_t kMaxErrorCodeBytes = 32;
constexpr int64_t kSampleIntervalUs = 1'000'000;

class Tally {
 public:
  void Add(uint64_t amount) {
    if (amount != 0) value_.fetch_add(amount, std::memory_order_relaxed);
  }
  uint64_t get() const { return value_.load(std::memory_order_relaxed); }
  void Clear() { value_.store(0, std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> value_ = 0;
};

struct CommandTallies {
  Tally duration_us;
  Tally rejected;
  Tally failed;
  std::array<Tally, LatencyHistogram::kBuckets> latency;
};

std::string CodeOf(std::string_view error) {
  const std::string_view code = error.substr(0, error.find(' '));
  const bool is_word = std::ranges::all_of(code, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
  return std::string(is_word && !code.empty() && code.size() <= kMaxErrorCodeBytes ? code : "ERR");
}

}  // namespace

size_t LatencyHistogram::BucketOf(uint64_t duration_us) {
  if (duration_us < 4) return duration_us;
  const size_t shift = std::bit_width(duration_us) - 3;
  return std::min<size_t>(4 * shift + (duration_us >> shift), kBuckets - 1);
}

uint64_t LatencyHistogram::UpperBoundUs(size_t bucket) {
  return bucket < 4 ? bucket + 1 : (5 + bucket % 4) << (bucket / 4 - 1);
}

uint64_t LatencyHistogram::total() const { return std::accumulate(counts.begin(), counts.end(), uint64_t{0}); }

uint64_t LatencyHistogram::PercentileUs(double percent) const {
  const uint64_t rank = std::max<uint64_t>(std::llround(total() * percent / 100), 1);
  size_t bucket = 0;
  for (uint64_t seen = counts[0]; seen < rank && bucket + 1 < kBuckets;) seen += counts[++bucket];
  return UpperBoundUs(bucket);
}

struct alignas(64) Stats::Shard {
  Tally calls;
  std::array<Tally, static_cast<size_t>(Counter::kCount)> counters;
  std::vector<CommandTallies> commands = std::vector<CommandTallies>(AllCommands().size());
};

Stats::Stats() : shards_(std::make_unique<Shard[]>(kShards)) {}
Stats::~Stats() = default;

Stats::Shard& Stats::LocalShard() {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t index = threads++ % kShards;
  return shards_[index];
}

void Stats::Add(Counter counter, uint64_t amount) { LocalShard().counters[static_cast<size_t>(counter)].Add(amount); }

void Stats::RecordCall(const CommandEntry& command, int64_t duration_us, bool failed) {
  Shard& shard = LocalShard();
  shard.calls.Add(1);
  CommandTallies& tallies = shard.commands[command.id];
  tallies.latency[LatencyHistogram::BucketOf(duration_us)].Add(1);
  tallies.duration_us.Add(duration_us);
  tallies.failed.Add(failed);
}

void Stats::RecordRejection(const CommandEntry& command) { LocalShard().commands[command.id].rejected.Add(1); }

void Stats::RecordError(std::string_view text) {
  Add(Counter::kErrorReplies);
  const std::string code = CodeOf(text);
  const MutexLock lock(mutex_);
  if (errors_.size() < kMaxErrorCodes || errors_.contains(code)) ++errors_[code];
}

void Stats::RecordTransaction(const TransactionTally& tally) {
  Add(Counter::kKeyHits, tally.keys_found);
  Add(Counter::kKeyMisses, tally.keys_missed);
  Add(Counter::kExpiredKeys, tally.keys_expired);
  Add(Counter::kExpiredMembers, tally.members_expired);
  Add(Counter::kHotReads, tally.hot_hits);
  Add(Counter::kHotMisses, tally.hot_misses);
  Add(Counter::kColdReads, tally.cold_reads);
}

void Stats::Sample(int64_t steady_us) {
  const MutexLock lock(mutex_);
  if (steady_us - sampled_at_us_ < kSampleIntervalUs) return;
  const Rates totals{commands(), Get(Counter::kBytesReceived), Get(Counter::kBytesSent)};
  for (const auto figure : {&Rates::commands, &Rates::bytes_received, &Rates::bytes_sent}) {
    const uint64_t growth = totals.*figure - std::min(totals.*figure, sampled_totals_.*figure);
    rates_.*figure = growth * 1'000'000 / (steady_us - sampled_at_us_);
  }
  sampled_totals_ = totals;
  sampled_at_us_ = steady_us;
}

Stats::Rates Stats::rates() const {
  const MutexLock lock(mutex_);
  return rates_;
}

void Stats::Reset() {
  for (Shard& shard : std::span(shards_.get(), kShards)) {
    shard.calls.Clear();
    std::ranges::for_each(shard.counters, &Tally::Clear);
    for (CommandTallies& tallies : shard.commands) {
      for (Tally* tally : {&tallies.duration_us, &tallies.rejected, &tallies.failed}) tally->Clear();
      std::ranges::for_each(tallies.latency, &Tally::Clear);
    }
  }
  const MutexLock lock(mutex_);
  errors_.clear();
}

uint64_t Stats::Get(Counter counter) const {
  uint64_t total = 0;
  for (size_t i = 0; i < kShards; ++i) total += shards_[i].counters[static_cast<size_t>(counter)].get();
  return total;
}

uint64_t Stats::commands() const {
  uint64_t total = 0;
  for (size_t i = 0; i < kShards; ++i) total += shards_[i].calls.get();
  return total;
}

CommandTotals Stats::TotalsOf(const CommandEntry& command) const {
  CommandTotals totals;
  for (size_t i = 0; i < kShards; ++i) {
    const CommandTallies& tallies = shards_[i].commands[command.id];
    totals.duration_us += tallies.duration_us.get();
    totals.rejected += tallies.rejected.get();
    totals.failed += tallies.failed.get();
    for (size_t bucket = 0; bucket < LatencyHistogram::kBuckets; ++bucket) {
      totals.latency.counts[bucket] += tallies.latency[bucket].get();
    }
  }
  return totals;
}

std::map<std::string, uint64_t> Stats::ErrorsByCode() const {
  const MutexLock lock(mutex_);
  return errors_;
}

}  // namespace scoria
