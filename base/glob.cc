#include "base/glob.h"

#include <algorithm>

namespace scoria {
namespace {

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
  if (first != '?' && first != '[') return TakeLiteral(pattern) == c;
  pattern.remove_prefix(1);
  return first == '?' || TakeClass(pattern, c);
}

}  // namespace

// Only the latest star ever needs to take more: whatever an earlier one could reach, this one can reach too.
bool GlobMatches(std::string_view pattern, std::string_view text) {
  if (text.empty()) return pattern.empty() || pattern == "*";
  bool starred = false;
  std::string_view pattern_after_star;
  std::string_view text_after_star;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      if (pattern.empty()) return true;
      starred = true;
      pattern_after_star = pattern;
      text_after_star = text;
    } else if (!pattern.empty() && TakeElement(pattern, text[0])) {
      text.remove_prefix(1);
    } else if (starred) {
      text_after_star.remove_prefix(1);
      pattern = pattern_after_star;
      text = text_after_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

std::string GlobPrefix(std::string_view pattern) {
  std::string prefix;
  while (!pattern.empty() && pattern[0] != '*' && pattern[0] != '?' && pattern[0] != '[') {
    prefix += TakeLiteral(pattern);
  }
  return prefix;
}

}  // namespace scoria
