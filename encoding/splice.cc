#include "encoding/splice.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "encoding/bytes.h"

namespace scoria {
namespace {

constexpr size_t kAnchorBytes = 12;  // A shorter match saves little more than another hunk costs.
constexpr int kMaxSplits = 12;       // One within another, which bounds the searching.

// Whole blocks go through memcmp, which is vectorised.
size_t CommonPrefix(std::string_view a, std::string_view b) {
  const size_t most = std::min(a.size(), b.size());
  size_t n = 0;
  for (const size_t step : {256, 32, 8, 1}) {
    while (n + step <= most && std::memcmp(a.data() + n, b.data() + n, step) == 0) n += step;
  }
  return n;
}

size_t CommonSuffix(std::string_view a, std::string_view b) {
  const size_t most = std::min(a.size(), b.size());
  size_t n = 0;
  for (const size_t step : {256, 32, 8, 1}) {
    while (n + step <= most && std::memcmp(a.end() - n - step, b.end() - n - step, step) == 0) n += step;
  }
  return n;
}

// Where two strings have the same kAnchorBytes.
struct Anchor {
  size_t in_short;
  size_t in_long;
};

// Most edits leave a byte as far from the front as it was, or as far from the back. Trying those two places first is
// quick, and keeps a run of equal bytes, as in a bitmap, from being matched with the wrong part of itself.
std::optional<Anchor> FindAnchor(std::string_view shorter, std::string_view longer) {
  if (shorter.size() < kAnchorBytes) return std::nullopt;
  const size_t span = shorter.size() - kAnchorBytes;
  const std::array places = {span / 2, span / 4, span * 3 / 4};
  for (const size_t at : places) {
    for (const size_t guess : {at, at + longer.size() - shorter.size()}) {
      if (longer.substr(guess, kAnchorBytes) == shorter.substr(at, kAnchorBytes)) return Anchor{at, guess};
    }
  }
  for (const size_t at : places) {
    const size_t found = longer.find(shorter.substr(at, kAnchorBytes));
    if (found != std::string_view::npos) return Anchor{at, found};
  }
  return std::nullopt;
}

// Trims what two strings share at their ends, splits what is left at something that they share within, and goes on with
// each side.
class Differ {
 public:
  Differ(std::string_view before, size_t new_size) : unread_(before.data()), max_bytes_(new_size / 2) {
    AppendVarint(splice_, before.size());
    AppendVarint(splice_, new_size);
  }

  // Returns false once the splice is too long.
  bool Compare(std::string_view before, std::string_view after, int splits_left) {
    const size_t prefix = CommonPrefix(before, after);
    before.remove_prefix(prefix), after.remove_prefix(prefix);
    const size_t suffix = CommonSuffix(before, after);
    before.remove_suffix(suffix), after.remove_suffix(suffix);
    if (before.empty() && after.empty()) return true;

    const bool grew = before.size() <= after.size();
    const auto anchor = splits_left == 0 ? std::nullopt : grew ? FindAnchor(before, after) : FindAnchor(after, before);
    if (!anchor) return AddHunk(before, after);
    const size_t in_before = grew ? anchor->in_short : anchor->in_long;
    const size_t in_after = grew ? anchor->in_long : anchor->in_short;
    return Compare(before.substr(0, in_before), after.substr(0, in_after), splits_left - 1) &&
           Compare(before.substr(in_before), after.substr(in_after), splits_left - 1);
  }

  std::string Finish() { return std::move(splice_); }

 private:
  bool AddHunk(std::string_view removed, std::string_view added) {
    AppendVarint(splice_, removed.data() - unread_);
    AppendVarint(splice_, removed.size());
    unread_ = removed.data() + removed.size();
    if (splice_.size() + added.size() >= max_bytes_) return false;
    AppendSized(splice_, added);
    return true;
  }

  const char* unread_;  // In the old version: the end of the last hunk.
  const size_t max_bytes_;
  std::string splice_;
};

}  // namespace

std::optional<std::string> FindSplice(std::string_view before, std::string_view after) {
  Differ differ(before, after.size());
  if (!differ.Compare(before, after, kMaxSplits)) return std::nullopt;
  return differ.Finish();
}

void ApplySplice(std::string_view splice, std::string& value) {
  const auto require = [](bool holds) {
    if (!holds) throw CorruptData("a splice does not fit its row");
  };
  ByteReader in(splice);
  require(in.Varint() == value.size());
  const uint64_t new_size = in.Varint();
  for (size_t at = 0; !in.empty();) {
    const uint64_t kept = in.Varint();
    const uint64_t removed = in.Varint();
    const std::string_view added = in.Sized();
    require(kept <= value.size() - at && removed <= value.size() - at - kept);
    value.replace(at + kept, removed, added);
    at += kept + added.size();
  }
  require(value.size() == new_size);
}

uint64_t SizeAfterSplice(std::string_view splice) {
  ByteReader in(splice);
  in.Varint();
  return in.Varint();
}

}  // namespace scoria
