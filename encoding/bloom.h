// A Bloom filter is a chain of layers, each an array of blocks. All of an item's bits in a layer are in one block.
//
//   payload := error_rate:u64 expansion:varint bits_set:varint layer+        the rate is a double's bits
//   layer   := capacity:varint blocks:varint block_bytes:varint probes:u8
//
// A layer's shape is worked out once and stored, so no later reading depends on floating-point arithmetic.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scoria::bloom {

struct Layer {
  uint64_t capacity;
  uint64_t blocks;
  uint64_t block_bytes;
  uint8_t probes;  // The bits that stand for an item.
};

// About the smallest that holds `capacity` items and is wrong no more often than `error_rate`.
Layer PlanLayer(uint64_t capacity, double error_rate);

struct Header {
  double error_rate = 0;   // Of all the layers together.
  uint64_t expansion = 0;  // A layer's capacity over that of the one before, or 0 if there is only ever one.
  uint64_t bits_set = 0;   // Lets a check notice a lost block.
  std::vector<Layer> layers;

  uint64_t Capacity() const;
  uint64_t BytesWhenFull() const;
};
std::string EncodeHeader(const Header& header);
Header DecodeHeader(std::string_view payload);

// Where an item belongs in one layer.
class Place {
 public:
  Place(uint64_t item_hash, const Header& header, size_t layer);

  uint64_t block() const { return Draw(0) % layer_.blocks; }
  // A block that is missing may be given as empty.
  bool IsSetIn(std::string_view block) const;
  // Returns how many bits were not set before.
  uint64_t SetIn(std::string& block) const;

 private:
  uint64_t Draw(uint64_t number) const;
  uint64_t Bit(uint64_t probe) const { return Draw(1 + probe) % (8 * layer_.block_bytes); }

  std::string item_hash_;
  Layer layer_;
  uint64_t first_seed_;
};

// The same on every server, so that the same commands always build the same filter.
uint64_t HashItem(std::string_view item);

}  // namespace scoria::bloom
