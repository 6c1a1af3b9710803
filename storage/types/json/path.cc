#include "storage/types/json/path.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/numbers.h"
#include "encoding/json/parse.h"
#include "encoding/json/scalars.h"

namespace scoria::json {
namespace {

using Test = Condition::Test;

constexpr std::pair<std::string_view, Test> kOperators[] = {
    {"==", Test::kEqual}, {"!=", Test::kNotEqual}, {"<=", Test::kAtMost}, {">=", Test::kAtLeast},
    {"<", Test::kLess},   {">", Test::kGreater},   {"=~", Test::kMatches}};

bool IsInWord(char c) {
  return absl::ascii_isalnum(c) || std::string_view("-_`~+#%$^/:").find(c) != std::string_view::npos;
}

// One method for each rule of the grammar.
class PathParser {
 public:
  explicit PathParser(std::string_view text) : text_(text), rest_(text) {}

  Path ParseAll() {
    Path path;
    if (!Path::IsLegacy(text_)) rest_.remove_prefix(1);
    else if (text_ == ".") rest_ = {};
    else if (!text_.starts_with('.')) path.steps.push_back(ParseSelector());
    ParseMoreSteps(path.steps);
    if (!rest_.empty()) Fail("'.', '[' or the end");
    if (!literals_.empty()) path.literals = literals_ + ']';
    return path;
  }

 private:
  [[noreturn]] void Fail(std::string_view expected) const {
    throw Invalid(fmt::format("Error occurred at position {} of the path, expected one of the following: {}",
                              text_.size() - rest_.size(), expected));
  }

  void SkipSpaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }
  std::string_view Take(size_t count) { return std::exchange(rest_, rest_.substr(count)).substr(0, count); }
  bool Accept(std::string_view token) {
    SkipSpaces();
    return rest_.starts_with(token) && !Take(token.size()).empty();
  }
  void Expect(std::string_view token) {
    if (!Accept(token)) Fail(fmt::format("'{}'", token));
  }
  size_t EndOfDigits(size_t from) const { return std::min(rest_.find_first_not_of("0123456789", from), rest_.size()); }

  // ---- Tokens. Each takes nothing if another kind comes next. ----

  std::string_view AcceptDigits() {
    SkipSpaces();
    const size_t first = rest_.starts_with('-') ? 1 : 0;
    const size_t end = EndOfDigits(first);
    return end == first ? "" : Take(rest_[first] == '0' ? first + 1 : end);
  }

  // One that is too large stands for the largest.
  std::optional<int64_t> AcceptInteger() {
    const std::string_view digits = AcceptDigits();
    if (digits.empty()) return std::nullopt;
    return digits == "-0" ? 0 : ParseInt64(digits).value_or(digits.starts_with('-') ? -INT64_MAX : INT64_MAX);
  }

  std::optional<std::string> AcceptString() {
    SkipSpaces();
    if (!rest_.starts_with('"') && !rest_.starts_with('\'')) return std::nullopt;
    const char quote = Take(1).front();
    std::string bytes;
    while (!rest_.starts_with(quote)) {
      if (rest_.empty()) Fail("a closing quote");
      if (rest_.starts_with('\\')) {
        Take(1);
        if (!rest_.starts_with(quote) && !rest_.starts_with('\\')) Fail("a quote or a backslash");
      }
      bytes += Take(1);
    }
    Take(1);
    return Quoted(bytes);
  }

  std::optional<std::string> AcceptLiteral() {
    for (const char* const word : {"true", "false", "null"}) {
      if (Accept(word)) return word;
    }
    std::string decimal(AcceptDigits());
    if (decimal.empty()) return AcceptString();
    if (rest_.starts_with('.') && EndOfDigits(1) > 1) decimal += Take(EndOfDigits(1));
    return json::Parse(decimal).text;
  }

  std::optional<Step> AcceptWordOrWildcard() {
    if (Accept("*")) return Wildcard{};
    const std::string_view word = Take(std::ranges::find_if_not(rest_, IsInWord) - rest_.begin());
    if (word.empty()) return std::nullopt;
    Names names;
    names.quoted.push_back(Quoted(word));
    return names;
  }

  // ---- Steps ----

  void ParseMoreSteps(std::vector<Step>& steps) {
    while (true) {
      if (Accept("..")) steps.emplace_back(Descent{});
      else if (!Accept(".") && !rest_.starts_with('[')) return;
      steps.push_back(ParseSelector());
    }
  }

  Step ParseSelector() {
    if (std::optional<Step> step = AcceptWordOrWildcard()) return std::move(*step);
    if (!Accept("[")) Fail("a name, '*' or '['");
    Step step = ParseBracket();
    Expect("]");
    return step;
  }

  Step ParseBracket() {
    if (Accept("*")) return Wildcard{};
    if (Accept("?")) return Filter{ParseAny()};
    if (std::optional<std::string> name = AcceptString()) {
      return Names{ParseList(std::move(*name), &PathParser::AcceptString, "a string")};
    }
    const std::optional<int64_t> first = AcceptInteger();
    if (Accept(":")) return ParseSlice(first.value_or(0));
    if (!first) Fail("a string, an integer, ':', '*' or '?'");
    return Indexes{ParseList(*first, &PathParser::AcceptInteger, "an integer")};
  }

  template <typename Item>
  std::vector<Item> ParseList(Item first, std::optional<Item> (PathParser::*accept)(), std::string_view expected) {
    std::vector<Item> items;
    items.push_back(std::move(first));
    while (Accept(",")) {
      std::optional<Item> item = (this->*accept)();
      if (!item) Fail(expected);
      items.push_back(std::move(*item));
    }
    return items;
  }

  Slice ParseSlice(int64_t start) {
    Slice slice{.start = start, .end = AcceptInteger().value_or(INT64_MAX)};
    if (Accept(":")) slice.stride = AcceptInteger().value_or(1);
    if (slice.stride < 1) Fail("a positive step");
    return slice;
  }

  // ---- Filters ----

  std::vector<Condition> ParseAny() {
    if (++nesting_ > kMaxPathNesting) {
      throw Invalid(fmt::format("a path may nest filters and parentheses at most {} deep", kMaxPathNesting));
    }
    std::vector<Condition> any;
    do {
      Condition all{.test = Test::kAll};
      do {
        all.operands.push_back(ParseTest());
      } while (Accept("&&"));
      any.push_back(std::move(all));
    } while (Accept("||"));
    --nesting_;
    return any;
  }

  Condition ParseTest() {
    if (Accept("(")) {
      Condition group{.test = Test::kAny, .operands = ParseAny()};
      Expect(")");
      return group;
    }
    Condition condition{.test = Test::kExists};
    condition.terms.push_back(ParseTerm());
    for (const auto& [symbol, test] : kOperators) {
      if (!Accept(symbol)) continue;
      condition.test = test;
      condition.terms.push_back(ParseTerm());
      break;
    }
    return condition;
  }

  Term ParseTerm() {
    if (const bool is_current = Accept("@"); is_current || Accept("$")) {
      Term term{.origin = is_current ? Term::Origin::kCurrent : Term::Origin::kRoot};
      if (std::optional<Step> first = AcceptWordOrWildcard()) term.steps.push_back(std::move(*first));
      ParseMoreSteps(term.steps);
      return term;
    }
    const std::optional<std::string> literal = AcceptLiteral();
    if (!literal) Fail("'@', '$', '(', a number, a string, true, false or null");
    literals_ += literals_.empty() ? '[' : ',';
    Term term{.origin = Term::Origin::kLiteral, .literal_begin = literals_.size()};
    literals_ += *literal;
    return term;
  }

  const std::string_view text_;
  std::string_view rest_;
  std::string literals_;
  int nesting_ = 0;
};

}  // namespace

Path Path::Parse(std::string_view text) {
  if (text.size() > kMaxPathBytes) throw Invalid(fmt::format("a path may be at most {} bytes long", kMaxPathBytes));
  RequireUtf8(text);
  return PathParser(text).ParseAll();
}

bool Path::is_definite() const {
  return std::ranges::all_of(steps, [](const Step& step) {
    const auto* const names = std::get_if<Names>(&step);
    const auto* const indexes = std::get_if<Indexes>(&step);
    return (names != nullptr && names->quoted.size() == 1) || (indexes != nullptr && indexes->indexes.size() == 1);
  });
}

}  // namespace scoria::json
