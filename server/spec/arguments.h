#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "protocol/request.h"
#include "server/spec/command_error.h"

namespace scoria {

// Each throws Redis's usual error for a bad number, or "ERR " and `message` if there is one.
int64_t ToInt64(std::string_view text, std::string_view message = {});
int64_t ToInt64In(std::string_view text, int64_t min, int64_t max, std::string_view message = {});
int64_t ToNonNegative(std::string_view text, std::string_view message = {});
double ToDouble(std::string_view text, std::string_view message = {});
long double ToLongDouble(std::string_view text, std::string_view message = {});

// Reads a command's arguments from left to right. Reading past the end is a syntax error.
class Arguments {
 public:
  using Pair = std::pair<std::string_view, std::string_view>;

  Arguments(std::string_view command_name, Request arguments) : command_name_(command_name), rest_(arguments) {}

  bool empty() const { return rest_.empty(); }
  size_t size() const { return rest_.size(); }

  std::string_view Peek() const {
    if (empty()) throw SyntaxError();
    return rest_.front();
  }
  std::string_view Next() { return Take(1).front(); }
  int64_t NextInt64(std::string_view message = {}) { return ToInt64(Next(), message); }
  double NextDouble(std::string_view message = {}) { return ToDouble(Next(), message); }

  // Consumes the next argument if it is `token` in any case, and at least `followers` more come after it.
  bool Accept(std::string_view token, size_t followers = 0) {
    if (size() <= followers || !EqualsIgnoringCase(rest_.front(), token)) return false;
    Next();
    return true;
  }

  Request Take(size_t count) {
    if (count > size()) throw SyntaxError();
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }
  Request Rest() { return Take(size()); }
  std::vector<Pair> TakePairs(size_t count);
  // An odd number left is the wrong number of arguments.
  std::vector<Pair> RestAsPairs();

  void ExpectEnd() const {
    if (!empty()) throw SyntaxError();
  }

 private:
  std::string_view command_name_;
  Request rest_;
};

}  // namespace scoria
