// The JSON commands for numbers, booleans and strings.
#include <cmath>

#include "server/commands/json/common.h"
#include "server/commands/json/replies.h"
#include "storage/types/json/edits.h"

namespace scoria::json {
namespace {

enum class Operation { kAdd, kMultiply, kRaise };

using WideInteger = __int128;

CommandError OverflowError() { return Error("numeric overflow"); }

WideInteger Product(WideInteger a, WideInteger b) {
  return __builtin_mul_overflow(a, b, &a) ? throw OverflowError() : a;
}

WideInteger Power(WideInteger base, WideInteger exponent) {
  if (exponent < 0 || exponent > UINT32_MAX) throw OverflowError();
  if (exponent == 0) return 1;
  const WideInteger root = Power(base, exponent / 2);
  return Product(Product(root, root), exponent % 2 == 1 ? base : 1);
}

std::optional<WideInteger> IntegerIn(Number number, bool may_be_unsigned) {
  if (const auto* const integer = std::get_if<int64_t>(&number)) return *integer;
  if (const auto* const large = std::get_if<uint64_t>(&number); large != nullptr && may_be_unsigned) return *large;
  return std::nullopt;
}

// Two integers give an integer. RedisJSON lets an array's elements be unsigned, but elsewhere takes those for floats.
Number Calculate(Operation operation, Number a, Number b, bool is_element) {
  const std::optional<WideInteger> m = IntegerIn(a, is_element);
  const std::optional<WideInteger> n = IntegerIn(b, is_element);
  if (m && n) {
    const WideInteger result = operation == Operation::kAdd        ? *m + *n
                               : operation == Operation::kMultiply ? Product(*m, *n)
                                                                   : Power(*m, *n);
    if (result < INT64_MIN || result > (is_element ? UINT64_MAX : INT64_MAX)) throw OverflowError();
    return result > INT64_MAX ? Number(static_cast<uint64_t>(result)) : Number(static_cast<int64_t>(result));
  }
  const double x = AsDouble(a);
  const double y = AsDouble(b);
  const double result = operation == Operation::kAdd        ? x + y
                        : operation == Operation::kMultiply ? x * y
                                                            : std::pow(x, y);
  if (!std::isfinite(result)) throw is_element ? OverflowError() : Error("result is not a number");
  return result;
}

std::string NumberText(Number number) {
  std::string text;
  AppendNumber(text, number);
  return text;
}

// An argument that must be of one kind. As in RedisJSON, that is checked only once a match needs it.
class Operand {
 public:
  Operand(Meter& meter, std::string_view json) : meter_(meter), json_(json) {}

  std::optional<std::string_view> TextIf(Kind kind) {
    if (!parsed_) {
      parsed_ = ParseValue(meter_, json_);
      Text text(meter_, parsed_->text);
      kind_ = Node(text).kind();
    }
    return kind_ == kind ? std::optional<std::string_view>(parsed_->text) : std::nullopt;
  }

 private:
  Meter& meter_;
  const std::string_view json_;
  std::optional<Parsed> parsed_;
  Kind kind_ = Kind::kNull;
};

template <Operation kOperation>
void Arithmetic(Call& call) {
  Target target(call.Write(call.args.Next()));
  const auto path = call.args.Next();
  Operand operand(target.meter, call.args.Next());
  const Edits<Number> numbers(target, path, Kind::kNumber, [&](const Node& node) {
    const std::optional<std::string_view> other = operand.TextIf(Kind::kNumber);
    if (!other) throw CommandError("bad input number");
    const Number result = Calculate(kOperation, node.AsNumber(), ReadNumber(*other), node.is_element());
    Replace(node, NumberText(result));
    return result;
  });
  if (numbers.any()) target.Save(call);

  if (call.reply.resp3()) return numbers.ReplyWithAll(call.reply, [&](Number n) { ReplyWithNumber(call.reply, n); });
  if (Path::IsLegacy(path)) return call.reply.Bulk(NumberText(numbers.Last("does not contains a number")));
  std::pmr::string array("[", &target.meter);
  for (const std::optional<Number>& number : numbers.results()) {
    array.append(array.size() > 1 ? "," : "").append(number ? NumberText(*number) : "null");
  }
  call.reply.Bulk(array.append("]"));
}

void Toggle(Call& call) {
  Target target(call.Write(call.args.Next()));
  const auto path = call.args.Next();
  const auto text_of = [](bool value) { return value ? "true" : "false"; };
  const Edits<bool> values(target, path, Kind::kBoolean, [&](const Node& node) {
    const bool value = !node.AsBoolean();
    Replace(node, text_of(value));
    return value;
  });
  if (values.any()) target.Save(call);
  if (Path::IsLegacy(path)) return call.reply.Bulk(text_of(values.Last("not a bool")));
  values.ReplyWithAll(call.reply, [&](bool value) { call.reply.Integer(value); });
}

void StringAppend(Call& call) {
  Target target(call.Write(call.args.Next()));
  const auto path = call.args.size() > 1 ? call.args.Next() : kLegacyRoot;
  Operand operand(target.meter, call.args.Next());
  EditForLengths(call, target, path, Kind::kString, "not a string", [&](const Node& string) {
    const std::optional<std::string_view> more = operand.TextIf(Kind::kString);
    if (!more) throw WrongKindError("string");
    AppendToString(string, *more);
    return string.AsString().size();
  });
}

void StringLength(Call& call) {
  Target target(call.Read(call.args.Next()));
  const auto path = NextPathOrRoot(call);
  if (!target.exists() && Path::IsLegacy(path)) return call.reply.Null();
  ReplyForEach(call, path, target.Find(path), Kind::kString, WrongKindError("string"),
               [&](const Node& string) { call.reply.Integer(string.AsString().size()); });
}

// clang-format off
constexpr Command kScalarCommands[] = {
    {.name = "json.numincrby", .arity = Exactly(4), .flags = kWrite, .keys = kUpdatesAndShows,
     .run = Arithmetic<Operation::kAdd>, .syntax = "key path number", .summary = "Adds to numbers."},
    {.name = "json.nummultby", .arity = Exactly(4), .flags = kWrite, .keys = kUpdatesAndShows,
     .run = Arithmetic<Operation::kMultiply>, .syntax = "key path number", .summary = "Multiplies numbers."},
    {.name = "json.numpowby", .arity = Exactly(4), .flags = kWrite, .keys = kUpdatesAndShows,
     .run = Arithmetic<Operation::kRaise>, .syntax = "key path number", .summary = "Raises numbers to a power."},
    {.name = "json.strappend", .arity = AtLeast(3), .flags = kWrite | kGrows, .keys = {KeyAt(1, kInserts)},
     .run = StringAppend, .syntax = "key [path] json", .summary = "Adds a JSON string to the ends of strings."},
    {.name = "json.strlen", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kRO)}, .run = StringLength,
     .syntax = "key [path]", .summary = "Gives the lengths of strings, in bytes."},
    {.name = "json.toggle", .arity = Exactly(3), .flags = kWrite, .keys = kUpdatesAndShows, .run = Toggle,
     .syntax = "key path", .summary = "Negates booleans."},
};
// clang-format on

}  // namespace
}  // namespace scoria::json

namespace scoria {

CommandFamily JsonScalarCommands() { return {"json", kJsonCategory, json::kScalarCommands}; }

}  // namespace scoria
