//   item := 000LLLLL byte*               L + 1 literal bytes
//         | LLLDDDDD DDDDDDDD            a copy of L + 2 bytes, from D + 1 bytes back
//         | 111DDDDD LLLLLLLL DDDDDDDD   the same, of L + 9 bytes
#include "encoding/rdb/lzf.h"

#include <algorithm>

#include "encoding/rdb/io.h"

namespace scoria::rdb {
namespace {

constexpr size_t kMaxDistance = 8 << 10;
constexpr size_t kLiteral = 0;
constexpr size_t kLongCopy = 7;
constexpr const char* kDamaged = "a compressed string is damaged";

}  // namespace

std::string_view Inflater::Add(std::string_view compressed) {
  const size_t kept = std::min(window_.size(), kMaxDistance);
  window_.erase(0, window_.size() - kept);
  std::string_view items = pending_.append(compressed);
  while (const size_t used = InflateOne(items)) items.remove_prefix(used);
  pending_.erase(0, pending_.size() - items.size());
  return std::string_view(window_).substr(kept);
}

void Inflater::Finish() const { Require(left_ == 0 && pending_.empty(), kDamaged); }

// Returns the length of the first item, or 0 if it has not all come.
size_t Inflater::InflateOne(std::string_view items) {
  if (items.empty()) return 0;
  const auto byte = [&](size_t index) -> size_t { return static_cast<uint8_t>(items[index]); };
  const size_t form = byte(0) >> 5;
  const size_t low_bits = byte(0) & 0x1f;
  const size_t item_bytes = form == kLiteral ? low_bits + 2 : form == kLongCopy ? 3 : 2;
  if (items.size() < item_bytes) return 0;
  if (form == kLiteral) {
    Spend(low_bits + 1);
    window_ += items.substr(1, low_bits + 1);
    return item_bytes;
  }
  size_t length = form + 2 + (form == kLongCopy ? byte(1) : 0);
  const size_t distance = (low_bits << 8 | byte(item_bytes - 1)) + 1;
  Require(distance <= window_.size(), kDamaged);
  Spend(length);
  // A copy may run on into its own output, which then repeats.
  for (const size_t from = window_.size() - distance; length > 0;) {
    const size_t step = std::min(length, window_.size() - from);
    window_.append(window_, from, step);
    length -= step;
  }
  return item_bytes;
}

void Inflater::Spend(size_t bytes) {
  Require(bytes <= left_, kDamaged);
  left_ -= bytes;
}

}  // namespace scoria::rdb
