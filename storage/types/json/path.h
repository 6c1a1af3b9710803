// RedisJSON's dialect of JSONPath, which is older than RFC 9535. Spaces may stand between any two tokens.
//
//   path      := '$' steps
//   steps     := [word | '*'] step*
//   step      := '.' selector | '..' selector | bracket
//   selector  := word | '*' | bracket
//   bracket   := '[' ('*' | string (',' string)* | integer (',' integer)* | slice | '?' any) ']'
//   slice     := [integer] ':' [integer] [':' [positive]]
//   any       := all ('||' all)*
//   all       := test ('&&' test)*
//   test      := '(' any ')' | term [('==' | '!=' | '<' | '<=' | '>' | '>=' | '=~') term]
//   term      := '@' steps | '$' steps | decimal | string | 'true' | 'false' | 'null'
//
// A word is of letters, digits and -_`~+#%$^/: alone. A string is in either kind of quotes, and a backslash escapes
// only that quote and itself. Any path but `$`, `$.…` and `$[…` is a legacy path: the same steps, but for a reply of
// one value.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace scoria::json {

inline constexpr size_t kMaxPathBytes = 256 << 10;
inline constexpr int kMaxPathNesting = 64;  // Of filters and parentheses.

struct Condition;

struct Names {
  std::vector<std::string> quoted;  // As canonical JSON.
};
struct Indexes {
  std::vector<int64_t> indexes;
};
struct Slice {
  int64_t start = 0;
  int64_t end = INT64_MAX;
  int64_t stride = 1;
};
struct Wildcard {};
struct Descent {};  // A value and all within it, for the next step to choose from.
struct Filter {
  std::vector<Condition> any;
};
using Step = std::variant<Names, Indexes, Slice, Wildcard, Descent, Filter>;

struct Term {
  enum class Origin { kCurrent, kRoot, kLiteral };

  Origin origin;
  std::vector<Step> steps;
  uint64_t literal_begin = 0;  // In Path::literals.
};

struct Condition {
  enum class Test { kAny, kAll, kExists, kEqual, kNotEqual, kLess, kAtMost, kGreater, kAtLeast, kMatches };

  Test test;
  std::vector<Condition> operands;  // Of the first two.
  std::vector<Term> terms;          // Of the others.
};

struct Path {
  // Throws Invalid.
  static Path Parse(std::string_view text);
  static bool IsLegacy(std::string_view text) {
    return text != "$" && !text.starts_with("$.") && !text.starts_with("$[");
  }

  bool is_root() const { return steps.empty(); }
  // Whether it can match no more than one value.
  bool is_definite() const;

  std::vector<Step> steps;
  std::string literals;  // Those of its filters, as the elements of one array.
};

}  // namespace scoria::json
