#include "server/spec/arguments.h"

#include "base/numbers.h"

namespace scoria {
namespace {

constexpr std::string_view kNotAFloat = "value is not a valid float";

CommandError ErrorOr(std::string_view message, std::string_view usual) {
  return Error("{}", message.empty() ? usual : message);
}

template <typename Number>
Number ValueOrThrow(std::optional<Number> number, std::string_view message, std::string_view usual) {
  if (!number) throw ErrorOr(message, usual);
  return *number;
}

}  // namespace

int64_t ToInt64(std::string_view text, std::string_view message) {
  return ValueOrThrow(ParseInt64(text), message, "value is not an integer or out of range");
}

int64_t ToInt64In(std::string_view text, int64_t min, int64_t max, std::string_view message) {
  const int64_t value = ToInt64(text, message);
  if (value >= min && value <= max) return value;
  throw ErrorOr(message, fmt::format("value is out of range, value must between {} and {}", min, max));
}

int64_t ToNonNegative(std::string_view text, std::string_view message) {
  return ToInt64In(text, 0, INT64_MAX, message.empty() ? "value is out of range, must be positive" : message);
}

double ToDouble(std::string_view text, std::string_view message) {
  return ValueOrThrow(ParseDouble(text), message, kNotAFloat);
}

long double ToLongDouble(std::string_view text, std::string_view message) {
  return ValueOrThrow(ParseLongDouble(text), message, kNotAFloat);
}

std::vector<Arguments::Pair> Arguments::TakePairs(size_t count) {
  const Request words = Take(2 * count);
  std::vector<Pair> pairs;
  pairs.reserve(count);
  for (size_t i = 0; i < words.size(); i += 2) pairs.emplace_back(words[i], words[i + 1]);
  return pairs;
}

std::vector<Arguments::Pair> Arguments::RestAsPairs() {
  if (size() % 2 != 0) throw ArityError(command_name_);
  return TakePairs(size() / 2);
}

}  // namespace scoria
