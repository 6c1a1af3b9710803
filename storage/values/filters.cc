#include "storage/values/filters.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "encoding/bloom.h"
#include "encoding/cuckoo.h"
#include "encoding/rdb/module.h"
#include "storage/engine/row_cursor.h"

namespace scoria::rdb {
namespace {

constexpr uint64_t kBloomModule = ModuleId("scoria-bf", 1);
constexpr uint64_t kCuckooModule = ModuleId("scoria-cf", 1);

// No command makes a filter past these, and past them a sum could overflow, or one lookup take minutes.
constexpr uint64_t kMaxSetting = UINT16_MAX;
constexpr uint64_t kMaxLayerSize = uint64_t{1} << 40;
constexpr const char* kImpossible = "a filter has an impossible shape";

struct LayerShape {
  uint64_t rows;
  uint64_t row_bytes;
};

// Stores the rows that follow a header. Returns the sum of their weights.
uint64_t LoadRows(Transaction& txn, Input& in, Family family, ObjectId object, std::span<const LayerShape> layers,
                  uint64_t (*weigh)(char byte)) {
  uint64_t weight = 0;
  std::string last_key;
  for (uint64_t tag = in.Length(); tag != kModuleEnd; tag = in.Length()) {
    Require(tag == kModuleUnsigned, kImpossible);
    const uint64_t layer = in.Length();
    const uint64_t number = ReadModuleUnsigned(in);
    const std::string bytes = ReadModuleString(in);
    std::string row_key = PageRowKey(family, object, layer, number);
    Require(layer < layers.size() && number < layers[layer].rows && bytes.size() == layers[layer].row_bytes &&
                row_key > last_key,
            "a filter has a row that does not fit");
    for (const char byte : bytes) weight += weigh(byte);
    txn.Put(row_key, bytes);
    last_key = std::move(row_key);
  }
  return weight;
}

void LoadBloomRows(Transaction& txn, Input& in, const Metadata& filter) {
  const bloom::Header header = bloom::DecodeHeader(filter.payload);
  Require(header.error_rate > 0 && header.error_rate < 1 && header.expansion <= kMaxSetting &&
              header.layers.size() <= kMaxSetting,
          kImpossible);
  std::vector<LayerShape> layers;
  for (const bloom::Layer& layer : header.layers) {
    Require(layer.capacity > 0 && std::max(layer.capacity, layer.blocks) <= kMaxLayerSize, kImpossible);
    layers.push_back({layer.blocks, layer.block_bytes});
  }
  const uint64_t bits_set = LoadRows(txn, in, Family::kBloomBlocks, filter.object, layers,
                                     [](char byte) -> uint64_t { return std::popcount(static_cast<uint8_t>(byte)); });
  Require(bits_set == header.bits_set && filter.size <= std::min(bits_set, header.Capacity()),
          "a Bloom filter's bits do not add up");
}

void LoadCuckooRows(Transaction& txn, Input& in, const Metadata& filter) {
  const cuckoo::Header header = cuckoo::DecodeHeader(filter.payload);
  Require(std::has_single_bit(header.buckets) && std::popcount(header.expansion) <= 1 && header.deleted <= INT64_MAX &&
              std::max({header.max_iterations, header.expansion, header.layers}) <= kMaxSetting,
          kImpossible);
  std::vector<LayerShape> layers;
  for (uint64_t layer = 0; layer < header.layers; ++layer) {
    const uint64_t buckets = header.BucketsPerPage(layer);
    layers.push_back({header.BucketsIn(layer) / buckets, buckets * header.bucket_size});
  }
  const uint64_t items = LoadRows(txn, in, Family::kCuckooBuckets, filter.object, layers,
                                  [](char byte) -> uint64_t { return byte != '\0'; });
  Require(items == filter.size, "a Cuckoo filter's items do not add up");
}

}  // namespace

void DumpFilter(const Key& key, Type /*type*/, Output& out) {
  const Metadata& filter = key.metadata();
  const bool is_bloom = filter.type == ValueType::kBloomFilter;
  out.Length(is_bloom ? kBloomModule : kCuckooModule);
  WriteModuleUnsigned(out, filter.size);
  WriteModuleString(out, filter.payload);
  const std::string prefix = RowPrefix(is_bloom ? Family::kBloomBlocks : Family::kCuckooBuckets, filter.object);
  for (RowCursor row(key.txn(), RowsStartingWith(prefix)); row.valid(); row.Next()) {
    ByteReader place(row.key().substr(prefix.size()));
    WriteModuleUnsigned(out, place.Varint());
    WriteModuleUnsigned(out, place.U64());
    WriteModuleString(out, row.value());
  }
  out.Length(kModuleEnd);
}

Key LoadFilter(Transaction& txn, Input& in, uint64_t module) {
  if (module != kBloomModule && module != kCuckooModule) {
    throw CorruptData(fmt::format("Scoria lacks {}", DescribeModule(module)));
  }
  const uint64_t items = ReadModuleUnsigned(in);
  const std::string header = ReadModuleString(in);
  const Metadata filter{.type = module == kBloomModule ? ValueType::kBloomFilter : ValueType::kCuckooFilter,
                        .backing = Backing::kRows,
                        .object = txn.NewObject(),
                        .size = items,
                        .payload = header};
  module == kBloomModule ? LoadBloomRows(txn, in, filter) : LoadCuckooRows(txn, in, filter);
  Key key = Key::Scratch(txn);
  key.Store(filter);
  return key;
}

}  // namespace scoria::rdb
