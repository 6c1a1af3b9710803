// A Cuckoo filter is a chain of layers, each an array of buckets that is cut into pages. An item is a fingerprint of
// one byte in either of two buckets. Both are in one page, so moving fingerprints to make room never leaves that page.
//
//   payload := buckets:varint bucket_size:varint max_iterations:varint expansion:varint layers:varint deleted:varint
//   page    := fingerprint:u8*         0 is a free slot
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoria::cuckoo {

struct Header {
  uint64_t buckets = 0;  // Of the first layer: a power of two, from 2.
  uint64_t bucket_size = 0;
  uint64_t max_iterations = 0;
  uint64_t expansion = 0;  // A layer's size over that of the one before: a power of two, or 0 if there is only one.
  uint64_t layers = 0;
  uint64_t deleted = 0;

  uint64_t BucketsIn(uint64_t layer) const;
  uint64_t BucketsPerPage(uint64_t layer) const;
  uint64_t BytesWhenFull() const;
};
std::string EncodeHeader(const Header& header);
Header DecodeHeader(std::string_view payload);

// Two items that look alike in one layer also do in every earlier layer. So a deletion that takes the match in the
// latest layer may take another item's fingerprint, but then leaves its own to stand for that item.
struct Item {
  explicit Item(std::string_view bytes);

  uint64_t hash;
  uint8_t fingerprint;
};

uint64_t PageNumber(const Header& header, uint64_t layer, const Item& item);

// A copy of the page that an item belongs in.
class Page {
 public:
  // A page that is missing may be given as empty.
  Page(const Header& header, uint64_t layer, const Item& item, std::string_view bytes);

  std::string_view bytes() const { return slots_; }
  bool empty() const { return slots_.find_first_not_of('\0') == std::string::npos; }

  uint64_t Count() const;
  bool Remove() { return Replace(fingerprint_, 0); }
  // Moves up to `max_moves` other fingerprints to make room. If it fails, this copy has lost one and must be dropped.
  bool Insert(uint64_t max_moves);

 private:
  uint64_t OtherBucket() const { return (bucket_ ^ (2 * fingerprint_ + 1)) % buckets_; }
  std::string_view Bucket(uint64_t bucket) const { return bytes().substr(bucket * bucket_size_, bucket_size_); }
  bool Replace(uint8_t old_value, uint8_t new_value);

  uint64_t buckets_;
  uint64_t bucket_size_;
  std::string slots_;
  uint64_t bucket_;  // With the fingerprint, the item in hand.
  uint8_t fingerprint_;
};

}  // namespace scoria::cuckoo
