#include "encoding/bloom.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/hashing.h"
#include "encoding/bytes.h"

namespace scoria::bloom {
namespace {

// An addition rewrites a whole block, but the smaller the blocks, the more unevenly items fall among them.
constexpr uint64_t kMaxBlockBytes = 512;
// More bits would not help, since two items share a hash this often.
constexpr double kLowestErrorRate = 0x1p-64;

// Goel and Gupta's upper bound. The textbook formula is too hopeful for a small block.
double ErrorRateOfBlock(const Layer& layer, double items) {
  const double bits = 8.0 * layer.block_bytes;
  return std::pow(-std::expm1(-layer.probes * (items + 0.5) / (bits - 1)), layer.probes);
}

// The mean over the binomial distribution of a block's load.
double ErrorRateWhenFull(const Layer& layer) {
  if (layer.blocks == 1) return ErrorRateOfBlock(layer, layer.capacity);
  const double share = 1.0 / layer.blocks;
  const uint64_t highest_load = std::min(layer.capacity, 2 * layer.capacity / layer.blocks + 100);
  double log_chance = layer.capacity * std::log1p(-share);
  double rate = 0;
  for (uint64_t load = 0; load <= highest_load; ++load) {
    rate += std::exp(log_chance) * ErrorRateOfBlock(layer, load);
    log_chance += std::log((layer.capacity - load) / (load + 1.0) * share / (1 - share));
  }
  return rate;
}

uint64_t DivideRoundingUp(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

}  // namespace

Layer PlanLayer(uint64_t capacity, double error_rate) {
  error_rate = std::max(error_rate, kLowestErrorRate);
  const double ideal_probes = -std::log2(error_rate);
  Layer layer{.capacity = capacity, .probes = static_cast<uint8_t>(std::ceil(ideal_probes))};
  // Starts from the size of a filter without blocks.
  for (uint64_t bytes = std::ceil(capacity * ideal_probes / std::numbers::ln2 / 8);; bytes += bytes / 64 + 1) {
    layer.blocks = DivideRoundingUp(bytes, kMaxBlockBytes);
    layer.block_bytes = DivideRoundingUp(bytes, layer.blocks);
    if (ErrorRateWhenFull(layer) <= error_rate) return layer;
  }
}

uint64_t Header::Capacity() const {
  uint64_t capacity = 0;
  for (const Layer& layer : layers) capacity += layer.capacity;
  return capacity;
}

uint64_t Header::BytesWhenFull() const {
  uint64_t bytes = 0;
  for (const Layer& layer : layers) bytes += layer.blocks * layer.block_bytes;
  return bytes;
}

std::string EncodeHeader(const Header& header) {
  std::string payload;
  AppendU64(payload, std::bit_cast<uint64_t>(header.error_rate));
  AppendVarint(payload, header.expansion);
  AppendVarint(payload, header.bits_set);
  for (const Layer& layer : header.layers) {
    for (const uint64_t number : {layer.capacity, layer.blocks, layer.block_bytes}) AppendVarint(payload, number);
    AppendU8(payload, layer.probes);
  }
  return payload;
}

Header DecodeHeader(std::string_view payload) {
  ByteReader in(payload);
  Header header{.error_rate = std::bit_cast<double>(in.U64()), .expansion = in.Varint(), .bits_set = in.Varint()};
  do {
    const Layer layer{.capacity = in.Varint(), .blocks = in.Varint(), .block_bytes = in.Varint(), .probes = in.U8()};
    if (layer.blocks == 0 || layer.block_bytes == 0 || layer.block_bytes > kMaxBlockBytes) {
      throw CorruptData("a layer of a Bloom filter has an impossible shape");
    }
    header.layers.push_back(layer);
  } while (!in.empty());
  return header;
}

Place::Place(uint64_t item_hash, const Header& header, size_t layer)
    : layer_(header.layers[layer]), first_seed_(256 * layer) {
  AppendU64(item_hash_, item_hash);
}

// Each probe has a hash of its own. Double hashing within a block has too few patterns for a low error rate.
uint64_t Place::Draw(uint64_t number) const { return HashBytes(item_hash_, first_seed_ + number); }

bool Place::IsSetIn(std::string_view block) const {
  for (uint64_t probe = 0; probe < layer_.probes; ++probe) {
    const uint64_t bit = Bit(probe);
    if (bit / 8 >= block.size() || (block[bit / 8] & 1 << bit % 8) == 0) return false;
  }
  return true;
}

uint64_t Place::SetIn(std::string& block) const {
  block.resize(layer_.block_bytes);
  uint64_t raised = 0;
  for (uint64_t probe = 0; probe < layer_.probes; ++probe) {
    const uint64_t bit = Bit(probe);
    const char mask = static_cast<char>(1 << bit % 8);
    raised += (block[bit / 8] & mask) == 0;
    block[bit / 8] |= mask;
  }
  return raised;
}

uint64_t HashItem(std::string_view item) { return HashBytes(item, 0); }

}  // namespace scoria::bloom
