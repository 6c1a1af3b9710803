#include "server/commands/filters/common.h"
#include "server/config/config.h"
#include "storage/types/cuckoo_filter.h"

namespace scoria {
namespace {

enum class Repeats { kAdded, kSkipped };

// As CF.INSERTNX gives them.
enum CuckooOutcome { kFull = -1, kSeenBefore = 0, kAdded = 1 };

CuckooFilter::Options DefaultCuckooOptions(const Call& call) {
  const FilterDefaults& defaults = call.config.filters;
  return {.capacity = static_cast<uint64_t>(defaults.cuckoo_capacity),
          .bucket_size = static_cast<uint64_t>(defaults.cuckoo_bucket_size),
          .max_iterations = static_cast<uint64_t>(defaults.cuckoo_max_iterations),
          .expansion = static_cast<uint64_t>(defaults.cuckoo_expansion)};
}

// Reads `name value` into `option`, if it comes next.
bool AcceptOption(Arguments& args, std::string_view name, int64_t min, int64_t max, uint64_t& option) {
  if (!args.Accept(name)) return false;
  const int64_t value = ToFilterInteger(args.Next(), fmt::format("Couldn't parse {}", name));
  if (value < min || value > max) {
    throw CommandError(fmt::format("{}: value must be in the range [{}, {}]", name, min, max));
  }
  option = value;
  return true;
}

// `least` is how the error words the lower bound.
void SetCapacity(CuckooFilter::Options& options, int64_t capacity, std::string_view least) {
  if (std::cmp_less(capacity, 2 * options.bucket_size) || capacity > kMaxFilterCapacity) {
    throw CommandError(fmt::format("Capacity must be in the range [{}, {}]", least, kMaxFilterCapacity));
  }
  options.capacity = capacity;
}

void CuckooReserve(Call& call) {
  Arguments& args = call.args;
  if (args.size() % 2 != 0) throw ArityError(call.command.name);
  const auto name = args.Next();
  const int64_t capacity = ToFilterInteger(args.Next(), "Bad capacity");
  CuckooFilter::Options options = DefaultCuckooOptions(call);
  while (AcceptOption(args, "BUCKETSIZE", 1, UINT8_MAX, options.bucket_size) ||
         AcceptOption(args, "MAXITERATIONS", 1, UINT16_MAX, options.max_iterations) ||
         AcceptOption(args, "EXPANSION", 0, kMaxFilterExpansion, options.expansion)) {
  }
  args.ExpectEnd();
  SetCapacity(options, capacity, "2 * BUCKETSIZE");
  CuckooFilter filter(call.Write(name));
  if (filter.exists()) throw FilterExistsError();
  filter.Create(options);
  call.reply.Ok();
}

CuckooOutcome AddItem(const Call& call, CuckooFilter& filter, std::string_view item, Repeats repeats) {
  if (repeats == Repeats::kSkipped && filter.MayContain(item)) return kSeenBefore;
  return filter.Add(item, call.config.filters.cuckoo_max_layers) ? kAdded : kFull;
}

template <Repeats kRepeats>
void CuckooAdd(Call& call) {
  CuckooFilter filter(call.Write(call.args.Next()));
  if (!filter.exists()) filter.Create(DefaultCuckooOptions(call));
  const CuckooOutcome outcome = AddItem(call, filter, call.args.Next(), kRepeats);
  if (outcome == kFull) {
    throw CommandError(filter.header().expansion == 0 ? "Filter is full" : "Maximum expansions reached");
  }
  call.reply.Boolean(outcome == kAdded);
}

template <Repeats kRepeats>
void CuckooInsert(Call& call) {
  Arguments& args = call.args;
  const auto name = args.Next();
  CuckooFilter::Options options = DefaultCuckooOptions(call);
  bool may_create = true;
  while (HasInsertOption(call)) {
    if (args.Accept("NOCREATE")) may_create = false;
    else if (!args.Accept("CAPACITY")) throw UnknownInsertOptionError();
    else SetCapacity(options, ToFilterInteger(args.Next(), "Bad capacity"), "cf-bucket-size * 2");
  }
  CuckooFilter filter(call.Write(name));
  if (!filter.exists() && !may_create) throw NoFilterError();
  if (!filter.exists()) filter.Create(options);
  call.reply.Array(args.size());
  for (const auto item : args.Rest()) {
    const CuckooOutcome outcome = AddItem(call, filter, item, kRepeats);
    if (kRepeats == Repeats::kAdded && call.reply.resp3()) call.reply.Boolean(outcome == kAdded);
    else call.reply.Integer(outcome);
  }
}

void Delete(Call& call) {
  CuckooFilter filter(call.Write(call.args.Next()));
  if (!filter.exists()) throw CommandError("Not found");
  call.reply.Boolean(filter.Remove(call.args.Next()));
}

void Count(Call& call) {
  const CuckooFilter filter(call.Read(call.args.Next()));
  call.reply.Integer(filter.Count(call.args.Next()));
}

void CuckooInfo(Call& call) {
  const CuckooFilter filter(call.Read(call.args.Next()));
  if (!filter.exists()) throw NoFilterError();
  const cuckoo::Header& header = filter.header();
  const std::pair<std::string_view, uint64_t> facts[] = {
      {"Size", header.BytesWhenFull()},
      {"Number of buckets", header.buckets},
      {"Number of filters", header.layers},
      {"Number of items inserted", filter.size()},
      {"Number of items deleted", header.deleted},
      {"Bucket size", header.bucket_size},
      {"Expansion rate", header.expansion},
      {"Max iterations", header.max_iterations},
  };
  call.reply.Map(std::size(facts));
  for (const auto& [name, value] : facts) {
    call.reply.Status(name);
    call.reply.Integer(value);
  }
}

constexpr std::string_view kInsertSyntax = "key [CAPACITY capacity] [NOCREATE] ITEMS item...";

// clang-format off
constexpr Command kCuckooFilterCommands[] = {
    {.name = "cf.add", .arity = Exactly(3), .flags = kWrite | kGrows, .keys = {KeyAt(1, kInserts)},
     .run = CuckooAdd<Repeats::kAdded>, .syntax = "key item", .summary = "Adds an item to a Cuckoo filter, even if it is there."},
    {.name = "cf.addnx", .arity = Exactly(3), .flags = kWrite | kGrows, .keys = {KeyAt(1, kInserts | kAccess)},
     .run = CuckooAdd<Repeats::kSkipped>, .syntax = "key item", .summary = "Adds an item, unless it may be there."},
    {.name = "cf.count", .arity = Exactly(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = Count,
     .syntax = "key item", .summary = "Gives the most times that an item may be there."},
    {.name = "cf.del", .arity = Exactly(3), .flags = kWrite, .keys = {KeyAt(1, kDeletes)}, .run = Delete,
     .syntax = "key item", .summary = "Removes an item once."},
    {.name = "cf.exists", .arity = Exactly(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = FilterExists<CuckooFilter>, .syntax = "key item", .summary = "Says whether an item may be there."},
    {.name = "cf.info", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = CuckooInfo,
     .syntax = "key", .summary = "Describes a Cuckoo filter."},
    {.name = "cf.insert", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = {KeyAt(1, kInserts)},
     .run = CuckooInsert<Repeats::kAdded>, .syntax = kInsertSyntax, .summary = "Adds items, even those that are there."},
    {.name = "cf.insertnx", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = {KeyAt(1, kInserts | kAccess)},
     .run = CuckooInsert<Repeats::kSkipped>, .syntax = kInsertSyntax, .summary = "Adds items, but for those that may be there."},
    {.name = "cf.mexists", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = FilterMultiExists<CuckooFilter>, .syntax = "key item...", .summary = "Says whether each item may be there."},
    {.name = "cf.reserve", .arity = AtLeast(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = CuckooReserve, .syntax = "key capacity [BUCKETSIZE size] [MAXITERATIONS iterations] [EXPANSION expansion]",
     .summary = "Creates an empty Cuckoo filter."},
};
// clang-format on

}  // namespace

CommandFamily CuckooFilterCommands() { return {"cf", kCuckooCategory, kCuckooFilterCommands}; }

}  // namespace scoria
