#include <algorithm>
#include <optional>
#include <vector>

#include "base/numbers.h"
#include "server/commands/common/bit_offsets.h"
#include "storage/types/bitmap.h"

namespace scoria {
namespace {

using Wide = __int128_t;  // Holds any field plus any increment.

enum class Overflow { kWrap, kSaturate, kFail };

struct FieldType {
  bool is_signed;
  int64_t bits;

  Wide min() const { return is_signed ? -(Wide{1} << (bits - 1)) : 0; }
  Wide max() const { return (Wide{1} << (bits - is_signed)) - 1; }
  int64_t Wrap(Wide number) const { return ((number - min()) & (max() - min())) + min(); }

  std::optional<int64_t> Fit(Wide number, Overflow overflow) const {
    if (overflow == Overflow::kSaturate) return std::clamp(number, min(), max());
    if (overflow == Overflow::kFail && Wrap(number) != number) return std::nullopt;
    return Wrap(number);
  }
};

struct Step {
  enum class Verb { kGet, kSet, kIncrement };

  Verb verb;
  FieldType type;
  BitRange field;
  int64_t operand = 0;
  Overflow overflow;

  bool writes() const { return verb != Verb::kGet; }
};

FieldType ParseFieldType(std::string_view text) {
  const bool is_signed = text.starts_with('i');
  const int64_t bits = is_signed || text.starts_with('u') ? ParseInt64(text.substr(1)).value_or(0) : 0;
  if (bits < 1 || bits > (is_signed ? 64 : 63)) {
    throw Error("Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.");
  }
  return {is_signed, bits};
}

Overflow ParseOverflow(Arguments& args) {
  if (args.Accept("WRAP")) return Overflow::kWrap;
  if (args.Accept("SAT")) return Overflow::kSaturate;
  if (args.Accept("FAIL")) return Overflow::kFail;
  throw Error("Invalid OVERFLOW type specified");
}

// encoding offset [operand]
Step ParseStep(Call& call, Step::Verb verb, Overflow overflow) {
  const FieldType type = ParseFieldType(call.args.Next());
  const auto text = call.args.Next();
  const uint64_t offset =
      text.starts_with('#') ? ToBitOffset(call, text.substr(1), type.bits) : ToBitOffset(call, text);
  Step step{.verb = verb, .type = type, .field = {offset, offset + type.bits}, .overflow = overflow};
  if (step.writes()) step.operand = call.args.NextInt64();
  return step;
}

std::vector<Step> ParseSteps(Call& call) {
  Arguments& args = call.args;
  std::vector<Step> steps;
  Overflow overflow = Overflow::kWrap;
  while (!args.empty()) {
    if (args.Accept("GET", 2)) steps.push_back(ParseStep(call, Step::Verb::kGet, overflow));
    else if (args.Accept("SET", 3)) steps.push_back(ParseStep(call, Step::Verb::kSet, overflow));
    else if (args.Accept("INCRBY", 3)) steps.push_back(ParseStep(call, Step::Verb::kIncrement, overflow));
    else if (args.Accept("OVERFLOW", 1)) overflow = ParseOverflow(args);
    else throw SyntaxError();
  }
  return steps;
}

// What a SET or an INCRBY would leave in its field, were there room. To an unsigned field, SET's operand is unsigned.
Wide Target(const Step& step, int64_t old_value) {
  if (step.verb == Step::Verb::kIncrement) return Wide{old_value} + step.operand;
  return step.type.is_signed ? Wide{step.operand} : Wide{static_cast<uint64_t>(step.operand)};
}

// Returns true if the step counts as a change. In a string that has just `grown`, any write does.
bool RunStep(const Step& step, String& string, bool grown, Reply& reply) {
  const int64_t old_value = step.type.Wrap(ReadBits(string, step.field));
  const std::optional<int64_t> value =
      step.writes() ? step.type.Fit(Target(step, old_value), step.overflow) : old_value;
  if (!value) {
    reply.Null();
    return false;
  }
  reply.Integer(step.verb == Step::Verb::kSet ? old_value : *value);
  if (*value != old_value) WriteBits(string, step.field, *value);
  return *value != old_value || (grown && step.writes());
}

void BitField(Call& call) {
  const auto name = call.args.Next();
  const std::vector<Step> steps = ParseSteps(call);
  uint64_t bytes_written_to = 0;
  for (const Step& step : steps) {
    if (step.writes()) bytes_written_to = std::max(bytes_written_to, (step.field.end + 7) / 8);
  }
  const bool writes = bytes_written_to > 0;
  if (writes && (call.command.flags & kReadOnly)) throw Error("BITFIELD_RO only supports the GET subcommand");

  String string(writes ? call.Write(name) : call.Read(name));
  const bool grown = bytes_written_to > string.size();
  if (grown) string.Write(bytes_written_to, {});
  call.reply.Array(steps.size());
  bool changed = false;
  for (const Step& step : steps) changed |= RunStep(step, string, grown, call.reply);
  if (changed) string.key().Notify(kStringEvent, "setbit");
}

// One that only gets needs no permission to write. One that is malformed is taken to write, as in Redis.
void FindBitFieldKey(Request request, KeyVisitor visit) {
  size_t i = 2;
  while (i < request.size()) {
    if (EqualsIgnoringCase(request[i], "GET") && i + 2 < request.size()) i += 3;
    else if (EqualsIgnoringCase(request[i], "OVERFLOW") && i + 1 < request.size()) i += 2;
    else break;
  }
  visit(request[1], i == request.size() ? kReads : kUpdates | kAccess);
}

// clang-format off
constexpr Command kBitfieldCommands[] = {
    {.name = "bitfield", .arity = AtLeast(2), .flags = kWrite | kGrows, .keys = {KeyAt(1, kUpdates | kAccess)},
     .find_keys = FindBitFieldKey, .run = BitField,
     .syntax = "key [<GET encoding offset | SET encoding offset value | INCRBY encoding offset increment | "
               "OVERFLOW <WRAP | SAT | FAIL>> ...]",
     .summary = "Reads, writes and adds to integers of any width within a string."},
    {.name = "bitfield_ro", .arity = AtLeast(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = BitField, .syntax = "key [GET encoding offset ...]",
     .summary = "Reads integers of any width within a string."},
};
// clang-format on

}  // namespace

CommandFamily BitfieldCommands() { return {"bitmap", kBitmapCategory, kBitfieldCommands}; }

}  // namespace scoria
