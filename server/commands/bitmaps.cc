#include <algorithm>
#include <vector>

#include "server/commands/common/bit_offsets.h"
#include "server/commands/common/collections.h"
#include "storage/types/bitmap.h"

namespace scoria {
namespace {

void SetBit(Call& call) {
  const auto name = call.args.Next();
  const uint64_t offset = ToBitOffset(call, call.args.Next());
  const uint64_t bit = ToInt64In(call.args.Next(), 0, 1, "bit is not an integer or out of range");
  String string(call.Write(name));
  const uint64_t old_bit = ReadBits(string, {offset, offset + 1});
  if (bit != old_bit || offset / 8 >= string.size()) {
    WriteBits(string, {offset, offset + 1}, bit);
    string.key().Notify(kStringEvent, "setbit");
  }
  call.reply.Integer(old_bit);
}

void GetBit(Call& call) {
  const auto name = call.args.Next();
  const uint64_t offset = ToBitOffset(call, call.args.Next());
  call.reply.Integer(ReadBits(String(call.Read(name)), {offset, offset + 1}));
}

// start end [BYTE | BIT]. Both are included, and a negative one counts from the end.
struct RangeOptions {
  int64_t start = 0;
  int64_t end = -1;
  int64_t unit_bits = 8;

  BitRange Within(const String& string) const {
    const int64_t units = string.size() * 8 / unit_bits;
    const auto from_front = [&](int64_t index) { return index < 0 ? std::max<int64_t>(index + units, 0) : index; };
    const int64_t first = from_front(start);
    const int64_t last = std::min(from_front(end), units - 1);
    if (first > last) return {};
    return {static_cast<uint64_t>(first * unit_bits), static_cast<uint64_t>((last + 1) * unit_bits)};
  }
};

int64_t ParseUnitBits(Arguments& args) {
  if (args.empty() || args.Accept("BYTE")) return 8;
  if (args.Accept("BIT")) return 1;
  throw SyntaxError();
}

void BitCount(Call& call) {
  Arguments& args = call.args;
  const auto name = args.Next();
  if (args.size() == 1 || args.size() > 3) throw SyntaxError();
  RangeOptions range;
  if (!args.empty()) range = {.start = args.NextInt64(), .end = args.NextInt64(), .unit_bits = ParseUnitBits(args)};
  const String string(call.Read(name));
  const bool backwards = range.start < 0 && range.end < range.start;  // Even if both are before the first bit.
  call.reply.Integer(backwards ? 0 : CountSetBits(string, range.Within(string)));
}

void BitPos(Call& call) {
  Arguments& args = call.args;
  const auto name = args.Next();
  const int64_t bit = args.NextInt64();
  if (bit != 0 && bit != 1) throw Error("The bit argument must be 1 or 0.");
  if (args.size() > 3) throw SyntaxError();
  RangeOptions options;
  if (!args.empty()) options.start = args.NextInt64();
  const bool has_end = !args.empty();
  if (has_end) {
    const auto end = args.Next();
    options.unit_bits = ParseUnitBits(args);
    options.end = ToInt64(end);
  }

  const String string(call.Read(name));
  if (!string.exists()) return call.reply.Integer(bit == 0 ? 0 : -1);
  BitRange range = options.Within(string);
  if (range.size() > 0 && !has_end) ++range.end;  // An open range runs on into the clear bits past the string.
  const std::optional<uint64_t> position = FindBit(string, range, bit == 1);
  call.reply.Integer(position ? static_cast<int64_t>(*position) : -1);
}

struct NamedOperator {
  std::string_view name;
  BitOperator op;
  size_t min_sources = 1;
};
constexpr NamedOperator kOperators[] = {{"AND", BitOperator::kAnd},
                                        {"OR", BitOperator::kOr},
                                        {"XOR", BitOperator::kXor},
                                        {"NOT", BitOperator::kNot},
                                        {"DIFF", BitOperator::kOnlyFirst, 2},
                                        {"DIFF1", BitOperator::kOnlyOthers, 2},
                                        {"ANDOR", BitOperator::kFirstAndOther, 2},
                                        {"ONE", BitOperator::kExactlyOne}};

BitOperator ParseOperator(std::string_view text, size_t sources) {
  for (const auto& [name, op, min_sources] : kOperators) {
    if (!EqualsIgnoringCase(text, name)) continue;
    if (op == BitOperator::kNot && sources > 1) throw Error("BITOP NOT must be called with a single source key.");
    if (sources < min_sources) throw Error("BITOP {} must be called with at least two source keys.", name);
    return op;
  }
  throw SyntaxError();
}

void BitOp(Call& call) {
  const auto operator_name = call.args.Next();
  const auto name = call.args.Next();
  const BitOperator op = ParseOperator(operator_name, call.args.size());
  using enum BitOperator;
  // Only Redis 8.2 and later have these.
  call.txn.set_rewriting(op == kOnlyFirst || op == kOnlyOthers || op == kFirstAndOther || op == kExactlyOne);
  std::vector<String> sources;
  for (const auto source : call.args.Rest()) sources.emplace_back(call.Read(source));
  String result(Key::Scratch(call.txn));
  CombineBits(op, sources, result);
  call.reply.Integer(result.size());
  Key destination = call.Write(name);
  ReplaceWithResult(destination, result.key(), kStringEvent, "set");
}

// clang-format off
constexpr Command kBitmapCommands[] = {
    {.name = "bitcount", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = BitCount,
     .syntax = "key [start end [BYTE | BIT]]", .summary = "Counts the bits that are set."},
    {.name = "bitop", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = {KeyAt(2, kReplaces), KeysFrom(3, kReads)},
     .run = BitOp, .syntax = "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destkey key...",
     .summary = "Combines strings bit by bit, and stores the result."},
    {.name = "bitpos", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = BitPos,
     .syntax = "key bit [start [end [BYTE | BIT]]]", .summary = "Finds the first bit that is set, or clear."},
    {.name = "getbit", .arity = Exactly(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)}, .run = GetBit,
     .syntax = "key offset", .summary = "Reads a bit."},
    {.name = "setbit", .arity = Exactly(4), .flags = kWrite | kGrows, .keys = {KeyAt(1, kUpdates | kAccess)},
     .run = SetBit, .syntax = "key offset value", .summary = "Writes a bit, and gives its old value."},
};
// clang-format on

}  // namespace

CommandFamily BitmapCommands() { return {"bitmap", kBitmapCategory, kBitmapCommands}; }

}  // namespace scoria
