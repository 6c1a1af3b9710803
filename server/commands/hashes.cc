#include "base/numbers.h"
#include "server/commands/common/arithmetic.h"
#include "server/commands/common/collections.h"
#include "storage/types/hash.h"

namespace scoria {
namespace {

void ReplyWithField(Reply& reply, const Hash& hash, std::string_view field) {
  if (const auto value = hash.Get(field)) reply.Bulk(value->bytes);
  else reply.Null();
}

int64_t SetFields(Call& call) {
  const auto name = call.args.Next();
  const auto pairs = call.args.RestAsPairs();  // Before the lookup: a bad count outranks WRONGTYPE.
  Hash hash(call.Write(name));
  int64_t added = 0;
  for (const auto& [field, value] : pairs) added += hash.Set(field, value);
  hash.NoteBatch(pairs.size());
  FieldList fields;
  for (const auto& [field, value] : pairs) fields.push_back(field);
  hash.key().Notify(kHashEvent, "hset", fields);
  return added;
}

void HSet(Call& call) { call.reply.Integer(SetFields(call)); }

void HMSet(Call& call) {
  SetFields(call);
  call.reply.Ok();
}

void HSetNx(Call& call) {
  Hash hash(call.Write(call.args.Next()));
  const auto field = call.args.Next();
  const bool added = !hash.Get(field) && hash.Set(field, call.args.Next());
  if (added) hash.key().Notify(kHashEvent, "hset", {&field, 1});
  call.reply.Integer(added);
}

void HGet(Call& call) {
  const Hash hash(call.Read(call.args.Next()));
  ReplyWithField(call.reply, hash, call.args.Next());
}

void HMGet(Call& call) {
  const Hash hash(call.Read(call.args.Next()));
  call.reply.Array(call.args.size());
  for (const auto field : call.args.Rest()) ReplyWithField(call.reply, hash, field);
}

void HDel(Call& call) {
  Hash hash(call.Write(call.args.Next()));
  FieldList removed;
  for (const auto field : call.args.Rest()) {
    if (hash.Erase(field)) removed.push_back(field);
  }
  if (!removed.empty()) NotifyRemoval(hash.key(), kHashEvent, "hdel", removed);
  call.reply.Integer(removed.size());
}

void HLen(Call& call) { call.reply.Integer(Hash(call.Read(call.args.Next())).size()); }

void HExists(Call& call) {
  const Hash hash(call.Read(call.args.Next()));
  call.reply.Integer(hash.Get(call.args.Next()).has_value());
}

void HStrLen(Call& call) {
  const Hash hash(call.Read(call.args.Next()));
  const auto value = hash.Get(call.args.Next());
  call.reply.Integer(value ? value->bytes.size() : 0);
}

void HGetAll(Call& call) {
  const Hash hash(call.Read(call.args.Next()));
  call.reply.Map(hash.size());
  hash.ForEach([&](const MemberEntry& entry) {
    call.reply.Bulk(entry.member);
    call.reply.Bulk(entry.value);
  });
}

template <std::string_view MemberEntry::*kPart>
void HListPart(Call& call) {
  const Hash hash(call.Read(call.args.Next()));
  call.reply.Array(hash.size());
  hash.ForEach([&](const MemberEntry& entry) { call.reply.Bulk(entry.*kPart); });
}

void HIncrBy(Call& call) {
  const auto name = call.args.Next();
  const auto field = call.args.Next();
  const int64_t increment = call.args.NextInt64();
  Hash hash(call.Write(name));
  const auto value = hash.Get(field);
  const int64_t sum = CheckedSum(value ? ToInt64(value->bytes, "hash value is not an integer") : 0, increment);
  hash.Set(field, std::to_string(sum), value ? value->deadline_ms : kNoDeadline);
  hash.key().Notify(kHashEvent, "hincrby", {&field, 1});
  call.reply.Integer(sum);
}

void HIncrByFloat(Call& call) {
  const auto name = call.args.Next();
  const auto field = call.args.Next();
  const long double increment = ToLongDouble(call.args.Next());
  if (std::isinf(increment)) throw Error("value is NaN or Infinity");
  Hash hash(call.Write(name));
  const auto value = hash.Get(field);
  const std::string sum =
      FormatLongDouble(CheckedSum(value ? ToLongDouble(value->bytes, "hash value is not a float") : 0, increment));
  const int64_t deadline_ms = value ? value->deadline_ms : kNoDeadline;
  hash.Set(field, sum, deadline_ms);
  hash.DescribeField(field, sum, deadline_ms);
  hash.key().Notify(kHashEvent, "hincrbyfloat", {&field, 1});
  call.reply.Bulk(sum);
}

void HRandField(Call& call) {
  const auto name = call.args.Next();
  Reply& reply = call.reply;
  if (call.args.empty()) {
    const Hash hash(call.Read(name));
    if (hash.size() == 0) return reply.Null();
    return hash.SampleWithRepeats(1, [&](const MemberEntry& entry) { reply.Bulk(entry.member); });
  }

  const SampleOptions options = ParseSampleOptions(call, "WITHVALUES");
  const Hash hash(call.Read(name));
  const uint64_t count = options.ResultSize(hash.size());
  options.with_values ? reply.Pairs(count) : reply.Array(count);
  if (count == 0) return;
  const auto add = [&](const MemberEntry& entry) {
    if (options.with_values) reply.Pair();
    reply.Bulk(entry.member);
    if (options.with_values) reply.Bulk(entry.value);
  };
  options.repeats ? hash.SampleWithRepeats(count, add) : hash.SampleDistinct(count, add);
}

void HScan(Call& call) {
  ScanCollection<Hash>(call, [](const Hash&, const ScanOptions& options, ScanReply& page, const MemberEntry& entry) {
    if (!options.Matches(entry.member)) return;
    page.Add(entry.member);
    if (!options.no_values) page.Add(entry.value);
  });
}

// clang-format off
constexpr Command kHashCommands[] = {
    {.name = "hdel", .arity = AtLeast(3), .flags = kWrite | kFast, .keys = {KeyAt(1, kDeletes)}, .run = HDel,
     .syntax = "key field...", .summary = "Removes fields."},
    {.name = "hexists", .arity = Exactly(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = HExists,
     .syntax = "key field", .summary = "Says whether a field exists."},
    {.name = "hget", .arity = Exactly(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)}, .run = HGet,
     .syntax = "key field", .summary = "Reads a field."},
    {.name = "hgetall", .arity = Exactly(2), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = HGetAll,
     .syntax = "key", .summary = "Reads every field and value."},
    {.name = "hincrby", .arity = Exactly(4), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kUpdates | kAccess)},
     .run = HIncrBy, .syntax = "key field increment", .summary = "Adds to an integer in a field."},
    {.name = "hincrbyfloat", .arity = Exactly(4), .flags = kWrite | kGrows | kFast | kRewritten,
     .keys = {KeyAt(1, kUpdates | kAccess)}, .run = HIncrByFloat, .syntax = "key field increment",
     .summary = "Adds to a floating-point number in a field."},
    {.name = "hkeys", .arity = Exactly(2), .flags = kReadOnly | kSortedInReplay,
     .keys = {KeyAt(1, kReads)},
     .run = HListPart<&MemberEntry::member>, .syntax = "key", .summary = "Lists the fields."},
    {.name = "hlen", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = HLen,
     .syntax = "key", .summary = "Counts the fields."},
    {.name = "hmget", .arity = AtLeast(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)}, .run = HMGet,
     .syntax = "key field...", .summary = "Reads several fields."},
    {.name = "hmset", .arity = AtLeast(4), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kUpdates)}, .run = HMSet,
     .syntax = "key <field value ...>", .summary = "The old form of HSET, which replies OK."},
    {.name = "hrandfield", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = HRandField,
     .syntax = "key [count [WITHVALUES]]", .summary = "Picks fields at random."},
    {.name = "hscan", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = HScan,
     .syntax = "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", .summary = "Reads a hash a page at a time."},
    {.name = "hset", .arity = AtLeast(4), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kUpdates)}, .run = HSet,
     .syntax = "key <field value ...>", .summary = "Writes fields."},
    {.name = "hsetnx", .arity = Exactly(4), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = HSetNx, .syntax = "key field value", .summary = "Writes a field, if it does not exist."},
    {.name = "hstrlen", .arity = Exactly(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = HStrLen,
     .syntax = "key field", .summary = "Gives the length of a field's value."},
    {.name = "hvals", .arity = Exactly(2), .flags = kReadOnly | kSortedInReplay,
     .keys = {KeyAt(1, kReads)},
     .run = HListPart<&MemberEntry::value>, .syntax = "key", .summary = "Lists the values."},
};
// clang-format on

}  // namespace

CommandFamily HashCommands() { return {"hash", kHashCategory, kHashCommands}; }

}  // namespace scoria
