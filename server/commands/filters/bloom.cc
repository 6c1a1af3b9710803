#include <algorithm>

#include "server/commands/filters/common.h"
#include "server/config/config.h"
#include "storage/types/bloom_filter.h"

namespace scoria {
namespace {

using BloomOutcome = BloomFilter::Outcome;

constexpr const char* kFullError = "ERR non scaling filter is full";

BloomFilter::Options DefaultBloomOptions(const Call& call) {
  const FilterDefaults& defaults = call.config.filters;
  return {.error_rate = defaults.bloom_error_rate,
          .capacity = static_cast<uint64_t>(defaults.bloom_capacity),
          .expansion = static_cast<uint64_t>(defaults.bloom_expansion)};
}

BloomFilter OpenOrCreate(Call& call, std::string_view name, const BloomFilter::Options& options) {
  BloomFilter filter(call.Write(name));
  if (!filter.exists()) filter.Create(options);
  return filter;
}

// [EXPANSION expansion] [NONSCALING]
uint64_t ParseExpansion(Call& call) {
  std::optional<int64_t> expansion;
  bool grows = true;
  while (!call.args.empty()) {
    if (call.args.Accept("NONSCALING")) grows = false;
    else if (call.args.Accept("EXPANSION", 1)) expansion = call.args.NextInt64("bad expansion");
    else throw call.args.Accept("EXPANSION") ? Error("no expansion") : SyntaxError();
  }
  if (!expansion) return grows ? call.config.filters.bloom_expansion : 0;
  if (!grows && *expansion != 0) throw CommandError("Nonscaling filters cannot expand");
  if (*expansion < 0 || *expansion > kMaxFilterExpansion) {
    throw Error("expansion must be in the range [0, {}]", kMaxFilterExpansion);
  }
  return *expansion;
}

void BloomReserve(Call& call) {
  const auto name = call.args.Next();
  const double error_rate = call.args.NextDouble("bad error rate");
  if (!IsErrorRate(error_rate)) throw Error("error rate must be in the range (0.000000, 1.000000)");
  const int64_t capacity = call.args.NextInt64("bad capacity");
  if (capacity < 1 || capacity > kMaxFilterCapacity) {
    throw Error("capacity must be in the range [1, {}]", kMaxFilterCapacity);
  }
  const uint64_t expansion = ParseExpansion(call);
  BloomFilter filter(call.Write(name));
  if (filter.exists()) throw FilterExistsError();
  filter.Create({.error_rate = error_rate, .capacity = static_cast<uint64_t>(capacity), .expansion = expansion});
  call.reply.Ok();
}

void BloomAdd(Call& call) {
  BloomFilter filter = OpenOrCreate(call, call.args.Next(), DefaultBloomOptions(call));
  const BloomOutcome outcome = filter.Add(call.args.Next());
  if (outcome == BloomOutcome::kFull) throw CommandError(kFullError);
  call.reply.Boolean(outcome == BloomOutcome::kAdded);
}

void AddRest(Call& call, BloomFilter filter) {
  call.reply.Array(call.args.size());
  for (const auto item : call.args.Rest()) {
    const BloomOutcome outcome = filter.Add(item);
    outcome == BloomOutcome::kFull ? call.reply.Error(kFullError) : call.reply.Boolean(outcome == BloomOutcome::kAdded);
  }
}

void MultiAdd(Call& call) { AddRest(call, OpenOrCreate(call, call.args.Next(), DefaultBloomOptions(call))); }

void BloomInsert(Call& call) {
  Arguments& args = call.args;
  const auto name = args.Next();
  BloomFilter::Options options = DefaultBloomOptions(call);
  bool may_create = true;
  bool grows = true;
  while (HasInsertOption(call)) {
    if (args.Accept("CAPACITY")) {
      options.capacity = ToFilterInteger(args.Next(), "Bad capacity", 1, kMaxFilterCapacity);
    } else if (args.Accept("ERROR")) {
      options.error_rate = ParseDouble(args.Next()).value_or(0);
      if (!IsErrorRate(options.error_rate)) throw CommandError("Bad error rate");
    } else if (args.Accept("EXPANSION")) {
      options.expansion = ToFilterInteger(args.Next(), "Bad expansion", 0, kMaxFilterExpansion);
    } else if (args.Accept("NOCREATE")) {
      may_create = false;
    } else if (args.Accept("NONSCALING")) {
      grows = false;
    } else {
      throw UnknownInsertOptionError();
    }
  }
  if (!grows) options.expansion = 0;
  if (!may_create && !call.Write(name).exists()) throw NoFilterError();
  AddRest(call, OpenOrCreate(call, name, options));
}

void Card(Call& call) { call.reply.Integer(BloomFilter(call.Read(call.args.Next())).size()); }

struct Fact {
  std::string_view token;
  std::string_view name;
  std::optional<uint64_t> value;
};

void BloomInfo(Call& call) {
  if (call.args.size() > 2) throw ArityError(call.command.name);
  const BloomFilter filter(call.Read(call.args.Next()));
  if (!filter.exists()) throw NoFilterError();
  const uint64_t expansion = filter.header().expansion;
  std::vector<Fact> facts = {{"CAPACITY", "Capacity", filter.header().Capacity()},
                             {"SIZE", "Size", filter.header().BytesWhenFull()},
                             {"FILTERS", "Number of filters", filter.header().layers.size()},
                             {"ITEMS", "Number of items inserted", filter.size()},
                             {"EXPANSION", "Expansion rate", expansion == 0 ? std::nullopt : std::optional(expansion)}};
  const bool wants_all = call.args.empty();
  std::erase_if(facts,
                [&](const Fact& fact) { return !wants_all && !EqualsIgnoringCase(fact.token, call.args.Peek()); });
  if (facts.empty()) throw CommandError("Invalid information value");

  const bool named = wants_all || call.reply.resp3();
  named ? call.reply.Map(facts.size()) : call.reply.Array(1);
  for (const Fact& fact : facts) {
    if (named) call.reply.Status(fact.name);
    fact.value ? call.reply.Integer(*fact.value) : call.reply.Null();
  }
}

constexpr std::array<KeySpec, 2> kAddsTo = {KeyAt(1, kInserts | kAccess)};

// clang-format off
constexpr Command kBloomFilterCommands[] = {
    {.name = "bf.add", .arity = Exactly(3), .flags = kWrite | kGrows, .keys = kAddsTo, .run = BloomAdd,
     .syntax = "key item", .summary = "Adds an item to a Bloom filter, and says whether it is new."},
    {.name = "bf.card", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = Card,
     .syntax = "key", .summary = "Counts the items that were new when they were added."},
    {.name = "bf.exists", .arity = Exactly(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = FilterExists<BloomFilter>, .syntax = "key item", .summary = "Says whether an item may have been added."},
    {.name = "bf.info", .arity = AtLeast(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = BloomInfo,
     .syntax = "key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]", .summary = "Describes a Bloom filter."},
    {.name = "bf.insert", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = kAddsTo, .run = BloomInsert,
     .syntax = "key [CAPACITY capacity] [ERROR rate] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item...",
     .summary = "Adds items, with options for creating the filter."},
    {.name = "bf.madd", .arity = AtLeast(3), .flags = kWrite | kGrows, .keys = kAddsTo, .run = MultiAdd,
     .syntax = "key item...", .summary = "Adds items, and says whether each is new."},
    {.name = "bf.mexists", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = FilterMultiExists<BloomFilter>, .syntax = "key item...",
     .summary = "Says whether each item may have been added."},
    {.name = "bf.reserve", .arity = AtLeast(4), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = BloomReserve, .syntax = "key rate capacity [EXPANSION expansion] [NONSCALING]",
     .summary = "Creates an empty Bloom filter with a rate of false positives."},
};
// clang-format on

}  // namespace

CommandFamily BloomFilterCommands() { return {"bf", kBloomCategory, kBloomFilterCommands}; }

}  // namespace scoria
