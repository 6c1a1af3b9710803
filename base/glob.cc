#include "base/glob.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace scoria {
namespace {

// Below either, trying each place in turn is quicker than getting ready for anything better.
constexpr size_t kShortRunBytes = 32;
constexpr size_t kFewSteps = 32 << 10;

bool IsWild(char first) { return first == '?' || first == '['; }

// Consumes a class, from after its opening bracket. One that is left open runs to the end of the pattern.
bool TakeClass(std::string_view& pattern, char c) {
  const bool negated = pattern.starts_with('^');
  if (negated) pattern.remove_prefix(1);
  bool found = false;
  while (!pattern.empty() && pattern[0] != ']') {
    if (pattern[0] == '\\' && pattern.size() >= 2) {
      found |= pattern[1] == c;
      pattern.remove_prefix(2);
    } else if (pattern.size() >= 3 && pattern[1] == '-') {
      found |= std::min(pattern[0], pattern[2]) <= c && c <= std::max(pattern[0], pattern[2]);
      pattern.remove_prefix(3);
    } else {
      found |= pattern[0] == c;
      pattern.remove_prefix(1);
    }
  }
  if (!pattern.empty()) pattern.remove_prefix(1);
  return found != negated;
}

char TakeLiteral(std::string_view& pattern) {
  if (pattern[0] == '\\' && pattern.size() >= 2) pattern.remove_prefix(1);
  const char literal = pattern[0];
  pattern.remove_prefix(1);
  return literal;
}

// Consumes one element other than a star, and says whether it matches `c`.
bool TakeElement(std::string_view& pattern, char c) {
  const char first = pattern[0];
  if (!IsWild(first)) return TakeLiteral(pattern) == c;
  pattern.remove_prefix(1);
  return first == '?' || TakeClass(pattern, c);
}

// The elements up to a star, or to the end. Each matches one byte.
struct Run {
  std::string_view elements;
  size_t length = 0;
  bool is_literal = true;

  static Run TakeFrom(std::string_view& pattern) {
    Run run{.elements = pattern};
    for (; !pattern.empty() && pattern[0] != '*'; ++run.length) {
      run.is_literal &= !IsWild(pattern[0]);
      TakeElement(pattern, 0);
    }
    run.elements.remove_suffix(pattern.size());
    return run;
  }

  // The text is at least as long as the run.
  bool MatchesStartOf(std::string_view text) const {
    std::string_view rest = elements;
    return std::ranges::all_of(text.substr(0, length), [&](char c) { return TakeElement(rest, c); });
  }
};

// Takes up to 64 elements. Returns how many, and sets bit i of a byte's mask if the element i matches that byte.
size_t TakeMasks(std::string_view& elements, std::array<uint64_t, 256>& masks) {
  masks.fill(0);
  size_t width = 0;
  for (; width < 64 && !elements.empty(); ++width) {
    const uint64_t bit = uint64_t{1} << width;
    if (!IsWild(elements[0])) {
      masks[static_cast<uint8_t>(TakeLiteral(elements))] |= bit;
      continue;
    }
    const std::string_view element = elements;
    for (size_t byte = 0; byte < masks.size(); ++byte) {
      if (TakeElement(elements = element, static_cast<char>(byte))) masks[byte] |= bit;
    }
  }
  return width;
}

// The shift-and algorithm. Each pass strikes out the places at which the next 64 elements do not match.
size_t FindInParallel(const Run& run, std::string_view text) {
  std::string places(text.size() - run.length + 1, 1);
  std::array<uint64_t, 256> masks{};
  for (std::string_view elements = run.elements; !elements.empty();) {
    const size_t width = TakeMasks(elements, masks);
    uint64_t matched = 0;  // Bit i: the first i + 1 elements match the text that ends here.
    for (size_t end = 1; end < places.size() + width; ++end) {
      matched = (matched << 1 | 1) & masks[static_cast<uint8_t>(text[end - 1])];
      if (end >= width && matched >> (width - 1) == 0) places[end - width] = 0;
    }
    text.remove_prefix(width);
  }
  return places.find(char{1});
}

// The first place at which the run matches. The text is at least as long as the run.
size_t Find(const Run& run, std::string_view text) {
  const size_t places = text.size() - run.length + 1;
  if (run.elements.size() <= kShortRunBytes || places * run.elements.size() <= kFewSteps) {
    for (size_t place = 0; place < places; ++place) {
      if (run.MatchesStartOf(text.substr(place))) return place;
    }
    return std::string_view::npos;
  }
  if (!run.is_literal) return FindInParallel(run, text);
  const std::string bytes = GlobPrefix(run.elements);
  const void* const found = memmem(text.data(), text.size(), bytes.data(), bytes.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

}  // namespace

// The first run must match at the start of the text, and the last at its end. Each of the others takes the first place
// that it can, which leaves the most for those that follow.
bool GlobMatches(std::string_view pattern, std::string_view text) {
  if (text.empty()) return pattern.empty() || pattern == "*";
  for (; !pattern.starts_with('*'); text.remove_prefix(1)) {
    if (pattern.empty() || text.empty()) return pattern.empty() && text.empty();
    if (!TakeElement(pattern, text[0])) return false;
  }
  while (true) {
    pattern.remove_prefix(1);
    const Run run = Run::TakeFrom(pattern);
    if (run.length > text.size()) return false;
    if (pattern.empty()) return run.MatchesStartOf(text.substr(text.size() - run.length));
    const size_t place = Find(run, text);
    if (place == std::string_view::npos) return false;
    text.remove_prefix(place + run.length);
  }
}

std::string GlobPrefix(std::string_view pattern) {
  std::string prefix;
  while (!pattern.empty() && pattern[0] != '*' && !IsWild(pattern[0])) {
    prefix += TakeLiteral(pattern);
  }
  return prefix;
}

}  // namespace scoria
