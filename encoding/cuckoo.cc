#include "encoding/cuckoo.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/hashing.h"
#include "encoding/bytes.h"

namespace scoria::cuckoo {
namespace {

constexpr uint64_t kMaxPageBytes = 1024;
constexpr uint64_t kMaxPageBuckets = 512;  // As far as a fingerprint reaches.
constexpr uint64_t kMaxLayerBits = 36;     // Layers stop growing here, which keeps every sum of sizes in range.

}  // namespace

uint64_t Header::BucketsIn(uint64_t layer) const {
  const uint64_t bits = std::countr_zero(buckets) + layer * std::countr_zero(expansion);
  return uint64_t{1} << std::min(bits, kMaxLayerBits);
}

uint64_t Header::BucketsPerPage(uint64_t layer) const {
  return std::min({BucketsIn(layer), kMaxPageBuckets, std::bit_floor(kMaxPageBytes / bucket_size)});
}

uint64_t Header::BytesWhenFull() const {
  uint64_t total = 0;
  for (uint64_t layer = 0; layer < layers; ++layer) total += BucketsIn(layer);
  return total * bucket_size;
}

std::string EncodeHeader(const Header& header) {
  std::string payload;
  for (const uint64_t number :
       {header.buckets, header.bucket_size, header.max_iterations, header.expansion, header.layers, header.deleted}) {
    AppendVarint(payload, number);
  }
  return payload;
}

Header DecodeHeader(std::string_view payload) {
  ByteReader in(payload);
  const Header header{in.Varint(), in.Varint(), in.Varint(), in.Varint(), in.Varint(), in.Varint()};
  if (header.buckets < 2 || header.bucket_size == 0 || header.bucket_size > UINT8_MAX || header.layers == 0) {
    throw CorruptData("a Cuckoo filter has an impossible shape");
  }
  return header;
}

// The seed is the same on every server, so that the same commands always build the same filter.
Item::Item(std::string_view bytes) : hash(HashBytes(bytes, 0)), fingerprint(1 + (hash >> kMaxLayerBits) % 255) {}

uint64_t PageNumber(const Header& header, uint64_t layer, const Item& item) {
  return item.hash % header.BucketsIn(layer) / header.BucketsPerPage(layer);
}

Page::Page(const Header& header, uint64_t layer, const Item& item, std::string_view bytes)
    : buckets_(header.BucketsPerPage(layer)),
      bucket_size_(header.bucket_size),
      slots_(bytes),
      bucket_(item.hash % buckets_),
      fingerprint_(item.fingerprint) {
  slots_.resize(buckets_ * bucket_size_);
}

uint64_t Page::Count() const {
  const auto wanted = static_cast<char>(fingerprint_);
  return std::ranges::count(Bucket(bucket_), wanted) + std::ranges::count(Bucket(OtherBucket()), wanted);
}

bool Page::Replace(uint8_t old_value, uint8_t new_value) {
  for (const uint64_t bucket : {bucket_, OtherBucket()}) {
    const size_t slot = Bucket(bucket).find(static_cast<char>(old_value));
    if (slot == std::string_view::npos) continue;
    slots_[bucket * bucket_size_ + slot] = static_cast<char>(new_value);
    return true;
  }
  return false;
}

bool Page::Insert(uint64_t max_moves) {
  for (uint64_t moves = 0; !Replace(0, fingerprint_); ++moves) {
    if (moves == max_moves) return false;
    char& victim = slots_[bucket_ * bucket_size_ + HashBytes(Bucket(bucket_), moves) % bucket_size_];
    fingerprint_ = std::exchange(victim, static_cast<char>(fingerprint_));
    bucket_ = OtherBucket();
  }
  return true;
}

}  // namespace scoria::cuckoo
