#include "storage/maintenance/evictor.h"

#include <algorithm>

#include "base/random.h"
#include "storage/engine/engine.h"
#include "storage/engine/key.h"
#include "storage/values/inspect.h"

namespace scoria {
namespace {

constexpr size_t kSampleBytes = 1 << 20;
constexpr size_t kSampledPerVictim = 8;
constexpr uint64_t kCold = 0;  // The worth of a key whose use is not known.

}  // namespace

uint64_t Evictor::Evict(const Terms& terms) {
  const MutexLock lock(mutex_);
  engine_.committer.WaitUntilAllApplied();
  uint64_t keys = 0;
  uint64_t freed = 0;
  for (const Candidate& victim : ChooseVictims(terms.policy)) {
    if (freed >= terms.bytes) break;
    uint64_t bytes = 0;
    if (!terms.change_key(victim.key, [&](Transaction& txn) { bytes = Remove(txn, victim, terms.policy); })) break;
    keys += bytes > 0;
    freed += bytes;
  }
  // `expiry` is in the very order that this policy wants, so the hand moves on only past entries that are of no use.
  if (terms.policy == EvictionPolicy::kVolatileTtl && keys > 0) hand_.clear();
  engine_.committer.WaitUntilAllApplied();
  return keys;
}

std::vector<Evictor::Candidate> Evictor::Sample(EvictionPolicy policy) {
  const Family family = IsVolatile(policy) ? Family::kExpiry : Family::kMetadata;
  RowRange rows = RowsOf(family);
  if (!hand_.empty() && FamilyOf(hand_) == family) rows.begin = hand_;

  std::vector<Candidate> sample;
  DiskCursor row = engine_.disk.Scan(rows);
  for (size_t bytes = 0; row.valid() && bytes < kSampleBytes; row.Next()) {
    bytes += sizeof(Candidate) + row.key().size();
    const ExpiryEntry entry = family == Family::kExpiry
                                  ? DecodeExpiryRowKey(row.key())
                                  : ExpiryEntry{.keyspace = IdInPrefix(row.key()), .key = KeyInMetadataRow(row.key())};
    if (!engine_.catalog.DatabaseOf(entry.keyspace)) continue;
    Candidate& candidate = sample.emplace_back(Candidate{entry.keyspace, std::string(entry.key)});
    candidate.worth = WorthOf(candidate, row.key(), policy);
  }
  hand_ = row.key();
  return sample;
}

std::vector<Evictor::Candidate> Evictor::ChooseVictims(EvictionPolicy policy) {
  std::vector<Candidate> sample = Sample(policy);
  std::ranges::sort(sample, {}, &Candidate::worth);
  sample.resize((sample.size() + kSampledPerVictim - 1) / kSampledPerVictim);

  if (!sample.empty() && sample.front().worth == kCold) laps_since_cold_key_ = 0;
  const bool ranks_by_use = policy != EvictionPolicy::kVolatileTtl && policy != EvictionPolicy::kVolatileRandom &&
                            policy != EvictionPolicy::kAllKeysRandom;
  if (ranks_by_use && laps_since_cold_key_ < 2) {
    std::erase_if(sample, [](const Candidate& candidate) { return candidate.worth != kCold; });
  }
  if (hand_.empty() && laps_since_cold_key_ < 2) ++laps_since_cold_key_;
  return sample;
}

uint64_t Evictor::WorthOf(const Candidate& candidate, std::string_view row_key, EvictionPolicy policy) {
  using enum EvictionPolicy;
  if (policy == kVolatileTtl) return DecodeExpiryRowKey(row_key).time_ms;
  if (policy == kVolatileRandom || policy == kAllKeysRandom) return RandomU64();
  const std::string key_row = MetadataRowKey(candidate.keyspace, candidate.key);
  if (policy == kVolatileLrm || policy == kAllKeysLrm) {
    const std::optional<HotTier::Found> found = engine_.hot_tier.Find(HashedKey::Of(key_row), /*now_s=*/0);
    return found ? found->row.group() : kCold;
  }
  const RowUsage usage = engine_.hot_tier.Usage(key_row);
  if (policy == kVolatileLru || policy == kAllKeysLru) return uint64_t{usage.last_used_s} << 32 | usage.uses;
  return uint64_t{usage.uses} << 32 | usage.last_used_s;
}

uint64_t Evictor::Remove(Transaction& txn, const Candidate& victim, EvictionPolicy policy) {
  const std::optional<DbIndex> db = engine_.catalog.DatabaseOf(victim.keyspace);
  if (!db) return 0;

  Key key(txn, *db, victim.key, Transaction::Use::kIgnored);
  const Metadata metadata = key.metadata();
  uint64_t bytes = 0;
  if (policy == EvictionPolicy::kVolatileTtl && metadata.member_deadline_ms == kNoDeadline &&
      metadata.filed_ms < metadata.deadline_ms) {
    key.Refile();  // Its deadline has moved later, and so has its turn.
  } else if (key.exists() && (!IsVolatile(policy) || metadata.deadline_ms != kNoDeadline)) {
    bytes = StoredBytes(key);
    key.Delete();
    key.PassOn("DEL");
    key.Notify(kEvictedEvent, "evicted");
  }
  if (metadata.object != 0) surveyor_.NoteDeadObject(bytes);
  return bytes;
}

}  // namespace scoria
