//   item := 000LLLLL byte*               L + 1 literal bytes
//         | LLLDDDDD DDDDDDDD            a copy of L + 2 bytes, from D + 1 bytes back
//         | 111DDDDD LLLLLLLL DDDDDDDD   the same, of L + 9 bytes
#include "encoding/rdb/lzf.h"

#include <lzf.h>

#include <algorithm>

#include "encoding/rdb/io.h"

namespace scoria::rdb {
namespace {

constexpr size_t kMaxDistance = 8 << 10;
constexpr size_t kMaxLiteral = 32;
constexpr const char* kDamaged = "a compressed string is damaged";

struct WholeItems {
  size_t bytes = 0;
  size_t inflated_bytes = 0;
};

WholeItems MeasureItems(std::string_view input) {
  WholeItems whole;
  while (whole.bytes + 1 < input.size()) {
    const size_t first = static_cast<uint8_t>(input[whole.bytes]);
    const size_t second = static_cast<uint8_t>(input[whole.bytes + 1]);
    const size_t form = first >> 5;
    const WholeItems item = form == 0   ? WholeItems{first + 2, first + 1}
                            : form == 7 ? WholeItems{3, second + 9}
                                        : WholeItems{2, form + 2};
    if (whole.bytes + item.bytes > input.size()) break;
    whole = {whole.bytes + item.bytes, whole.inflated_bytes + item.inflated_bytes};
  }
  return whole;
}

std::string AsLiterals(std::string_view bytes) {
  std::string items;
  for (size_t at = 0; at < bytes.size(); at += kMaxLiteral) {
    const std::string_view run = bytes.substr(at, kMaxLiteral);
    (items += static_cast<char>(run.size() - 1)) += run;
  }
  return items;
}

}  // namespace

// The library keeps nothing between calls, so each starts with as much of the earlier output as a copy can reach.
std::string_view Inflater::Add(std::string_view compressed) {
  const WholeItems whole = MeasureItems(pending_.append(compressed));
  if (whole.bytes == 0) return {};
  Require(whole.inflated_bytes <= left_, kDamaged);
  left_ -= whole.inflated_bytes;
  const size_t kept = std::min(output_.size(), kMaxDistance);
  std::string input = AsLiterals(std::string_view(output_).substr(output_.size() - kept));
  input.append(pending_, 0, whole.bytes);
  pending_.erase(0, whole.bytes);
  output_.resize(kept + whole.inflated_bytes);
  Require(lzf_decompress(input.data(), input.size(), output_.data(), output_.size()) == output_.size(), kDamaged);
  return std::string_view(output_).substr(kept);
}

void Inflater::Finish() const { Require(left_ == 0 && pending_.empty(), kDamaged); }

}  // namespace scoria::rdb
