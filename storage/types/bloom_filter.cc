#include "storage/types/bloom_filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/errors.h"

namespace scoria {
namespace {

constexpr double kHighestErrorRate = 0.25;  // As in Redis, a request for a worse filter gets this one.
constexpr size_t kMaxLayers = 1024;
constexpr uint64_t kMaxLayerCapacity = uint64_t{1} << 40;  // Keeps every sum of sizes in range.

}  // namespace

BloomFilter::BloomFilter(Key key) : key_(std::move(key)), object_(key_.metadata().object), size_(key_.metadata().size) {
  key_.Expect(ValueType::kBloomFilter);
  if (exists()) header_ = bloom::DecodeHeader(key_.metadata().payload);
}

void BloomFilter::Create(const Options& options) {
  object_ = key_.txn().NewObject();
  header_ = {.error_rate = std::min(options.error_rate, kHighestErrorRate), .expansion = options.expansion};
  AddLayer(options.capacity);
  Save();
}

BloomFilter::Outcome BloomFilter::Add(std::string_view item) {
  const uint64_t hash = bloom::HashItem(item);
  if (MayContainHash(hash)) return Outcome::kSeenBefore;
  if (size_ >= header_.Capacity()) {
    if (header_.expansion == 0) return Outcome::kFull;
    AddLayer(std::min(header_.layers.back().capacity * header_.expansion, kMaxLayerCapacity));
  }
  const size_t layer = header_.layers.size() - 1;
  const bloom::Place place(hash, header_, layer);
  const std::string row_key = BlockKey(layer, place);
  std::string block(key_.txn().Get(row_key).value());
  header_.bits_set += place.SetIn(block);
  key_.txn().Put(row_key, block);
  ++size_;
  Save();
  return Outcome::kAdded;
}

std::string BloomFilter::BlockKey(size_t layer, const bloom::Place& place) const {
  return PageRowKey(Family::kBloomBlocks, object_, layer, place.block());
}

// The latest layers are the largest, and so the likeliest to have the item.
bool BloomFilter::MayContainHash(uint64_t hash) const {
  for (size_t layer = header_.layers.size(); layer-- > 0;) {
    const bloom::Place place(hash, header_, layer);
    if (place.IsSetIn(key_.txn().Get(BlockKey(layer, place)).value())) return true;
  }
  return false;
}

// The layers of a filter that grows get a half of its error rate, a quarter and so on, so their sum stays within it.
void BloomFilter::AddLayer(uint64_t capacity) {
  if (header_.layers.size() == kMaxLayers) {
    throw LimitExceeded(fmt::format("a Bloom filter may have at most {} sub-filters", kMaxLayers));
  }
  const int halvings = header_.expansion == 0 ? 0 : static_cast<int>(header_.layers.size()) + 1;
  header_.layers.push_back(bloom::PlanLayer(capacity, std::ldexp(header_.error_rate, -halvings)));
}

void BloomFilter::Save() {
  key_.Store({.type = ValueType::kBloomFilter,
              .backing = Backing::kRows,
              .deadline_ms = key_.metadata().deadline_ms,
              .object = object_,
              .size = size_,
              .payload = bloom::EncodeHeader(header_)});
}

}  // namespace scoria
