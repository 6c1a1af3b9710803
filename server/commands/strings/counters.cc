// Strings as numbers.
#include <algorithm>
#include <limits>

#include "base/numbers.h"
#include "server/commands/common/arithmetic.h"
#include "server/commands/common/deadlines.h"
#include "storage/types/string.h"

namespace scoria {
namespace {

// A value in rows is too long to be a number, and is not read to find that out.
std::string_view NumberText(String& string) {
  if (!string.exists()) return "0";
  return string.size() <= String::kMaxInlineBytes ? string.Bytes() : "";
}

struct Integers {
  using Number = int64_t;
  static constexpr std::string_view kEvent = "incrby";
  static constexpr std::string_view kComplaint = "is not an integer or out of range";
  static Number Parse(std::string_view text, std::string_view message = {}) { return ToInt64(text, message); }
  static std::string Format(Number number) { return std::to_string(number); }
  static void Answer(Reply& reply, Number number) { reply.Integer(number); }
};

struct Floats {
  using Number = long double;
  static constexpr std::string_view kEvent = "incrbyfloat";
  static constexpr std::string_view kComplaint = "is not a valid float";
  static Number Parse(std::string_view text, std::string_view message = {}) { return ToLongDouble(text, message); }
  static std::string Format(Number number) { return FormatLongDouble(number); }
  static void Answer(Reply& reply, Number number) { reply.DoubleText(Format(number)); }
};

template <typename Kind>
void StoreNumber(String& string, typename Kind::Number number) {
  const std::string text = Kind::Format(number);
  string.Set(text);
  string.key().Describe("SET", text, "KEEPTTL");
  string.key().Notify(kStringEvent, Kind::kEvent);
}

void Add(Call& call, std::string_view name, int64_t increment) {
  String string(call.Write(name));
  const int64_t sum = CheckedSum(ToInt64(NumberText(string)), increment);
  StoreNumber<Integers>(string, sum);
  call.reply.Integer(sum);
}

void Incr(Call& call) { Add(call, call.args.Next(), 1); }
void Decr(Call& call) { Add(call, call.args.Next(), -1); }

void IncrBy(Call& call) {
  const auto name = call.args.Next();
  Add(call, name, call.args.NextInt64());
}

void DecrBy(Call& call) {
  const auto name = call.args.Next();
  const int64_t decrement = call.args.NextInt64();
  if (decrement == INT64_MIN) throw Error("decrement would overflow");
  Add(call, name, -decrement);
}

void IncrByFloat(Call& call) {
  String string(call.Write(call.args.Next()));
  const long double value = ToLongDouble(NumberText(string));
  const long double sum = CheckedSum(value, ToLongDouble(call.args.Next()));
  StoreNumber<Floats>(string, sum);
  call.reply.Bulk(string.Bytes());
}

struct IncrExOptions {
  std::optional<std::string_view> increment;
  bool by_float = false;
  std::optional<std::string_view> lower_bound;
  std::optional<std::string_view> upper_bound;
  bool saturate = false;
  DeadlineOption deadline{"PERSIST"};
  bool only_first_deadline = false;
};

// No option may be given twice.
IncrExOptions ParseIncrExOptions(Call& call) {
  Arguments& args = call.args;
  IncrExOptions options;
  while (!args.empty()) {
    const bool has_deadline = options.deadline.has_time() || options.deadline.has_keyword();
    if (!options.increment && ((options.by_float = args.Accept("BYFLOAT", 1)) || args.Accept("BYINT", 1))) {
      options.increment = args.Next();
      if (!options.by_float) ToInt64(*options.increment, "Increment is not an integer or out of range");
      else if (std::isinf(ToLongDouble(*options.increment, "Increment is not a valid float"))) {
        throw Error("BYFLOAT increment cannot be Infinity");
      }
    } else if (!options.lower_bound && args.Accept("LBOUND", 1)) {
      options.lower_bound = args.Next();
    } else if (!options.upper_bound && args.Accept("UBOUND", 1)) {
      options.upper_bound = args.Next();
    } else if (!options.saturate && args.Accept("SATURATE")) {
      options.saturate = true;
    } else if (!options.only_first_deadline && args.Accept("ENX")) {
      options.only_first_deadline = true;
    } else if (has_deadline || !options.deadline.Accept(args)) {
      throw SyntaxError();
    }
    if (options.only_first_deadline && options.deadline.has_keyword()) throw SyntaxError();
  }
  return options;
}

template <typename Kind>
void IncrementWithin(Call& call, std::string_view name, const IncrExOptions& options) {
  using Number = typename Kind::Number;
  using Limits = std::numeric_limits<Number>;
  const auto bound = [](std::optional<std::string_view> text, std::string_view token, Number otherwise) {
    return text ? Kind::Parse(*text, fmt::format("{} {}", token, Kind::kComplaint)) : otherwise;
  };
  const Number lower = bound(options.lower_bound, "LBOUND", Limits::lowest());
  const Number upper = bound(options.upper_bound, "UBOUND", Limits::max());
  if (lower > upper) throw Error("LBOUND can't be greater than UBOUND");
  if (options.only_first_deadline && !options.deadline.has_time()) throw Error("ENX flag requires an expiration");
  const int64_t deadline_ms = options.deadline.Resolve(call);

  String string(call.Write(name));
  const Number value = Kind::Parse(NumberText(string));
  if (std::isinf(value)) throw Error("value cannot be Infinity");

  // In a type wide enough that the sum cannot overflow before it is held to its bounds.
  using Wide = std::conditional_t<Limits::is_integer, __int128_t, long double>;
  const Wide wanted = Wide{value} + Kind::Parse(options.increment.value_or("1"));
  const bool applies = options.saturate || (wanted >= lower && wanted <= upper);
  const Wide result = applies ? std::clamp<Wide>(wanted, lower, upper) : value;
  const Wide applied = result - value;
  if (!(applied >= Limits::lowest() && applied <= Limits::max())) {
    throw Error("applied increment would {}", Limits::is_integer ? "overflow" : "be Infinity");
  }

  call.reply.Array(2);
  Kind::Answer(call.reply, static_cast<Number>(result));
  Kind::Answer(call.reply, static_cast<Number>(applied));
  if (!applies) return;
  const bool keeps_deadline = options.only_first_deadline && string.key().metadata().deadline_ms != kNoDeadline;
  if (!keeps_deadline && options.deadline.has_time() && IsAlreadyDue(deadline_ms, call.txn)) {
    if (string.exists()) DeleteAndNotify(string.key());
    return;
  }
  StoreNumber<Kind>(string, static_cast<Number>(result));
  if (!keeps_deadline) options.deadline.Apply(string.key(), deadline_ms);
}

void IncrEx(Call& call) {
  const auto name = call.args.Next();
  const IncrExOptions options = ParseIncrExOptions(call);
  options.by_float ? IncrementWithin<Floats>(call, name, options) : IncrementWithin<Integers>(call, name, options);
}

constexpr uint32_t kFlags = kWrite | kGrows | kFast;
constexpr KeySpec kKey = KeyAt(1, kUpdates | kAccess);

// clang-format off
constexpr Command kCounterCommands[] = {
    {.name = "decr", .arity = Exactly(2), .flags = kFlags, .keys = {kKey}, .run = Decr, .syntax = "key",
     .summary = "Subtracts one from an integer."},
    {.name = "decrby", .arity = Exactly(3), .flags = kFlags, .keys = {kKey}, .run = DecrBy, .syntax = "key decrement",
     .summary = "Subtracts from an integer."},
    {.name = "incr", .arity = Exactly(2), .flags = kFlags, .keys = {kKey}, .run = Incr, .syntax = "key",
     .summary = "Adds one to an integer."},
    {.name = "incrby", .arity = Exactly(3), .flags = kFlags, .keys = {kKey}, .run = IncrBy, .syntax = "key increment",
     .summary = "Adds to an integer."},
    {.name = "incrbyfloat", .arity = Exactly(3), .flags = kFlags | kRewritten, .keys = {kKey}, .run = IncrByFloat,
     .syntax = "key increment", .summary = "Adds to a floating-point number."},
    {.name = "increx", .arity = AtLeast(2), .flags = kFlags | kRewritten, .keys = {kKey}, .run = IncrEx,
     .syntax = "key [BYFLOAT float | BYINT integer] [SATURATE] [LBOUND lower] [UBOUND upper] "
               "[EX seconds | PX milliseconds | EXAT unix-time | PXAT unix-time-ms | PERSIST] [ENX]",
     .summary = "Adds to a number within bounds, and sets its deadline."},
};
// clang-format on

}  // namespace

CommandFamily CounterCommands() { return {"string", kStringCategory, kCounterCommands}; }

}  // namespace scoria
