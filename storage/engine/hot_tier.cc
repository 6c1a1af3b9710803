#include "storage/engine/hot_tier.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "base/mutex.h"

namespace scoria {
namespace {

constexpr int kShardBits = 6;
constexpr size_t kShards = 1 << kShardBits;
constexpr int kUsesBits = 24;
constexpr uint32_t kMaxUses = (1 << kUsesBits) - 1;
constexpr uint8_t kMaxCredit = 3;
constexpr uint8_t kCreditToPromote = 2;
constexpr uint64_t kCapacityBytesPerGhost = 512;
constexpr int kPinnedRowsBeforeGivingUp = 4;
constexpr size_t kSmallTable = 256;

struct Resident {
  mutable Row row;  // Replaced only by a row with the same key.
  mutable uint32_t last_used_s = 0;
  mutable uint32_t uses : kUsesBits = 0;
  mutable uint8_t credit : 2 = 0;  // Recent uses, each of which saves the row from eviction once.
  mutable bool in_main : 1 = false;
  mutable bool offered : 1 = false;  // And not used since.
};

// The queues hold hashes. Should two keys share one, they have an entry each, and either entry serves either key.
struct ByHash {
  uint64_t hash;
};

// Matches the first likely resident, without reading its row.
struct ByGuess : ByHash {};

struct ResidentHash {
  using is_transparent = void;
  size_t operator()(const Resident& resident) const { return resident.row.hash(); }
  size_t operator()(const HashedKey& probe) const { return probe.hash; }
  size_t operator()(const ByHash& probe) const { return probe.hash; }
};

struct ResidentEquals {
  using is_transparent = void;
  bool operator()(const Resident& a, const Resident& b) const { return a.row.key() == b.row.key(); }
  bool operator()(const Resident& resident, const HashedKey& probe) const { return resident.row.key() == probe.bytes; }
  bool operator()(const Resident& resident, const ByHash& probe) const { return resident.row.hash() == probe.hash; }
  bool operator()(const Resident& /*resident*/, const ByGuess& /*probe*/) const { return true; }
};

}  // namespace

class alignas(64) HotTier::Shard {
 public:
  std::optional<Found> Find(const HashedKey& probe, uint32_t now_s) {
    const MutexLock lock(mutex_);
    const auto resident = residents_.find(probe);
    if (resident == residents_.end()) return std::nullopt;
    const bool was_offered = resident->offered;
    if (now_s != 0) {
      resident->last_used_s = now_s;
      resident->offered = false;
      resident->uses += !was_offered && resident->uses < kMaxUses;
      resident->credit += !was_offered && resident->credit < kMaxCredit;
    }
    return Found{resident->row, was_offered};
  }

  // Both are flattened, because GCC deletes a call to a function that does nothing but prefetch.
  [[gnu::flatten]] void WarmResident(uint64_t hash) {
    const MutexLock lock(mutex_);
    residents_.prefetch(ByHash{hash});
  }

  [[gnu::flatten]] bool WarmRow(uint64_t hash) {
    const MutexLock lock(mutex_);
    const auto resident = residents_.find(ByGuess{hash});
    if (resident != residents_.end()) resident->row.Warm();
    else __builtin_prefetch(&GhostFor(hash));
    return resident != residents_.end();
  }

  RowUsage Usage(const HashedKey& probe) {
    const MutexLock lock(mutex_);
    const auto resident = residents_.find(probe);
    return resident == residents_.end() ? RowUsage{} : RowUsage{resident->last_used_s, resident->uses};
  }

  void SetUsage(const HashedKey& probe, RowUsage usage) {
    const MutexLock lock(mutex_);
    const auto resident = residents_.find(probe);
    if (resident == residents_.end()) return;
    resident->last_used_s = usage.last_used_s;
    resident->uses = std::min(usage.uses, kMaxUses);
  }

  void Insert(Row row, uint32_t now_s, GroupId applied, IfAbsent if_absent) {
    const MutexLock lock(mutex_);
    if (const auto resident = residents_.find(row.hashed_key()); resident != residents_.end()) {
      std::swap(resident->row, row);
      resident->last_used_s = std::max(resident->last_used_s, now_s);
      BytesBeside(*resident) += resident->row.footprint() - row.footprint();
    } else if (if_absent == IfAbsent::kAdmit) {
      Admit({.row = std::move(row), .last_used_s = now_s});
    }
    Evict(applied);
  }

  // A write that the read missed belongs to a group after `applied_before_read`. Either its row is still here, or that
  // group is among those evicted, or its writer has yet to insert it, which will replace this. Nobody reads a row
  // of Engine::CommitUnseen before it is applied, so no such write is ever missed.
  void Offer(Row row, GroupId applied_before_read, GroupId applied) {
    const MutexLock lock(mutex_);
    if (last_group_evicted_ > applied_before_read || residents_.contains(row.hashed_key())) return;
    Admit({.row = std::move(row), .offered = true});
    Evict(applied);
  }

  void Resize(uint64_t capacity, GroupId applied) {
    const MutexLock lock(mutex_);
    capacity_ = capacity;
    // The capacity moves a little whenever clients need memory, and a new size forgets every ghost.
    const size_t ghosts = capacity / kCapacityBytesPerGhost + 1;
    if (ghosts > 2 * ghosts_.size() || ghosts < ghosts_.size() / 2) ghosts_ = std::vector<uint16_t>(ghosts);
    Evict(applied);
  }

  void Trim(GroupId applied) {
    const MutexLock lock(mutex_);
    Evict(applied);
    if (residents_.capacity() > kSmallTable && residents_.size() < residents_.capacity() / 4) residents_.rehash(0);
  }

  void Clear() {
    const MutexLock lock(mutex_);
    residents_.clear();
    small_.clear();
    main_.clear();
    small_bytes_ = main_bytes_ = 0;
  }

  uint64_t bytes() {
    const MutexLock lock(mutex_);
    return small_bytes_ + main_bytes_;
  }

 private:
  static uint16_t Fingerprint(uint64_t hash) { return static_cast<uint16_t>(hash >> 40) | 1; }
  uint16_t& GhostFor(uint64_t hash) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return ghosts_[(hash & UINT32_MAX) * ghosts_.size() >> 32];
  }
  uint64_t& BytesBeside(const Resident& resident) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return resident.in_main ? main_bytes_ : small_bytes_;
  }

  void Admit(Resident resident) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const uint64_t hash = resident.row.hash();
    resident.in_main = GhostFor(hash) == Fingerprint(hash);
    BytesBeside(resident) += resident.row.footprint();
    (resident.in_main ? main_ : small_).push_back(hash);
    residents_.insert(std::move(resident));
  }

  void Evict(GroupId applied) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (int pinned = 0; small_bytes_ + main_bytes_ > capacity_ && pinned < kPinnedRowsBeforeGivingUp;) {
      const bool from_small = main_.empty() || (!small_.empty() && small_bytes_ > capacity_ / 10);
      std::deque<uint64_t>& queue = from_small ? small_ : main_;
      const uint64_t hash = queue.front();
      queue.pop_front();
      const auto resident = residents_.find(ByHash{hash});
      if (resident->row.group() > applied) {
        queue.push_back(hash);
        ++pinned;
        continue;
      }
      BytesBeside(*resident) -= resident->row.footprint();
      if (resident->credit >= (from_small ? kCreditToPromote : 1)) {
        --resident->credit;
        resident->in_main = true;
        main_bytes_ += resident->row.footprint();
        main_.push_back(hash);
      } else {
        if (from_small) GhostFor(hash) = Fingerprint(hash);
        last_group_evicted_ = std::max(last_group_evicted_, resident->row.group());
        residents_.erase(resident);
      }
    }
  }

  Mutex mutex_;
  absl::flat_hash_set<Resident, ResidentHash, ResidentEquals> residents_ ABSL_GUARDED_BY(mutex_);
  uint64_t capacity_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t small_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t main_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  GroupId last_group_evicted_ ABSL_GUARDED_BY(mutex_) = 0;
  std::deque<uint64_t> small_ ABSL_GUARDED_BY(mutex_);
  std::deque<uint64_t> main_ ABSL_GUARDED_BY(mutex_);
  // Fingerprints of rows that lately left the small queue.
  std::vector<uint16_t> ghosts_ ABSL_GUARDED_BY(mutex_) = {0};
};

HotTier::HotTier(uint64_t capacity_bytes, const std::atomic<GroupId>& applied)
    : applied_(applied), shards_(std::make_unique<Shard[]>(kShards)) {
  Resize(capacity_bytes);
}

HotTier::~HotTier() = default;

HotTier::Shard& HotTier::ShardFor(uint64_t hash) { return shards_[hash >> (64 - kShardBits)]; }

std::optional<HotTier::Found> HotTier::Find(const HashedKey& key, uint32_t now_s) {
  return ShardFor(key.hash).Find(key, now_s);
}

void HotTier::Insert(Row row, uint32_t now_s, IfAbsent if_absent) {
  Shard& shard = ShardFor(row.hash());
  shard.Insert(std::move(row), now_s, applied_, if_absent);
}

void HotTier::Offer(Row row, GroupId applied) {
  Shard& shard = ShardFor(row.hash());
  shard.Offer(std::move(row), applied, applied_);
}

size_t HotTier::Warm(std::span<const uint64_t> hashes) {
  for (const uint64_t hash : hashes) ShardFor(hash).WarmResident(hash);
  return std::ranges::count_if(hashes, [this](uint64_t hash) { return !ShardFor(hash).WarmRow(hash); });
}

RowUsage HotTier::Usage(std::string_view row_key) {
  const HashedKey key = HashedKey::Of(row_key);
  return ShardFor(key.hash).Usage(key);
}

void HotTier::SetUsage(std::string_view row_key, RowUsage usage) {
  const HashedKey key = HashedKey::Of(row_key);
  ShardFor(key.hash).SetUsage(key, usage);
}

void HotTier::Resize(uint64_t capacity_bytes) {
  for (size_t i = 0; i < kShards; ++i) shards_[i].Resize(capacity_bytes / kShards, applied_);
}

void HotTier::Trim() {
  for (size_t i = 0; i < kShards; ++i) shards_[i].Trim(applied_);
}

void HotTier::Clear() {
  for (size_t i = 0; i < kShards; ++i) shards_[i].Clear();
}

uint64_t HotTier::bytes() const {
  uint64_t total = 0;
  for (size_t i = 0; i < kShards; ++i) total += shards_[i].bytes();
  return total;
}

}  // namespace scoria
