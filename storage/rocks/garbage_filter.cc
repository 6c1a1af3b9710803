#include "storage/rocks/garbage_filter.h"

#include <absl/container/flat_hash_map.h>

#include "encoding/bytes.h"

namespace scoria {
namespace {

constexpr size_t kMaxRememberedOwners = 256;

// Serves one compaction, on one thread.
class GarbageFilter final : public rocksdb::CompactionFilter {
 public:
  GarbageFilter(Family family, const DeathRecordLookup& is_recorded)
      : owner_offset_(family == Family::kExpiry ? sizeof(uint64_t) : 0),
        record_tag_(HoldsObjects(family) ? SystemTag::kDeadObject : SystemTag::kDeadKeyspace),
        is_recorded_(is_recorded) {}

  const char* Name() const override { return "scoria.GarbageFilter"; }

  bool Filter(int /*level*/, const rocksdb::Slice& key, const rocksdb::Slice& /*value*/, std::string* /*new_value*/,
              bool* /*value_changed*/) const override {
    return IsDead(key);
  }

  bool FilterMergeOperand(int /*level*/, const rocksdb::Slice& key, const rocksdb::Slice& /*splice*/) const override {
    return IsDead(key);
  }

 private:
  bool IsDead(const rocksdb::Slice& key) const {
    if (key.size() < owner_offset_ + sizeof(uint64_t)) return false;
    const uint64_t owner = ByteReader(key.ToStringView().substr(owner_offset_)).U64();
    if (verdicts_.size() > kMaxRememberedOwners) verdicts_.clear();
    const auto [verdict, first_sight] = verdicts_.try_emplace(owner);
    if (first_sight) verdict->second = is_recorded_(SystemRowKey(record_tag_, owner));
    return verdict->second;
  }

  const size_t owner_offset_;
  const SystemTag record_tag_;
  const DeathRecordLookup& is_recorded_;
  mutable absl::flat_hash_map<uint64_t, bool> verdicts_;
};

class GarbageFilterFactory final : public rocksdb::CompactionFilterFactory {
 public:
  GarbageFilterFactory(Family family, DeathRecordLookup is_recorded)
      : family_(family), is_recorded_(std::move(is_recorded)) {}

  const char* Name() const override { return "scoria.GarbageFilterFactory"; }

  std::unique_ptr<rocksdb::CompactionFilter> CreateCompactionFilter(
      const rocksdb::CompactionFilter::Context& /*context*/) override {
    return std::make_unique<GarbageFilter>(family_, is_recorded_);
  }

 private:
  const Family family_;
  const DeathRecordLookup is_recorded_;
};

}  // namespace

std::shared_ptr<rocksdb::CompactionFilterFactory> NewGarbageFilterFactory(Family family,
                                                                          DeathRecordLookup is_recorded) {
  if (family == Family::kSystem) return nullptr;
  return std::make_shared<GarbageFilterFactory>(family, std::move(is_recorded));
}

}  // namespace scoria
