#include "storage/types/hyperloglog.h"

#include "server/exec/call.h"

namespace scoria {
namespace {

HyperLogLog OpenSketch(Key key) {
  HyperLogLog sketch(std::move(key));
  if (!sketch.is_valid()) throw CommandError("WRONGTYPE Key is not a valid HyperLogLog string value.");
  return sketch;
}

struct Merged {
  hll::Registers registers{};
  bool any_dense = false;
};

Merged MergeSketches(Call& call, Request names) {
  Merged merged;
  for (const auto name : names) {
    HyperLogLog sketch = OpenSketch(call.Read(name));
    merged.any_dense |= sketch.is_dense();
    sketch.MergeInto(merged.registers);
  }
  return merged;
}

void PfAdd(Call& call) {
  HyperLogLog sketch = OpenSketch(call.Write(call.args.Next()));
  const bool changed = sketch.Add(call.args.Rest());
  if (changed) sketch.key().Notify(kStringEvent, "pfadd");
  call.reply.Integer(changed);
}

void PfCount(Call& call) {
  if (call.args.size() == 1) return call.reply.Integer(OpenSketch(call.Read(call.args.Next())).Count());
  call.reply.Integer(hll::Estimate(MergeSketches(call, call.args.Rest()).registers));
}

void PfMerge(Call& call) {
  const Request names = call.args.Rest();
  const Merged merged = MergeSketches(call, names);
  HyperLogLog destination(call.Write(names.front()));
  destination.RaiseTo(merged.registers, !merged.any_dense);
  destination.key().Notify(kStringEvent, "pfadd");
  call.reply.Ok();
}

void ReplyWithRegisters(Reply& reply, HyperLogLog& sketch) {
  sketch.MakeDense();
  hll::Registers registers{};
  sketch.MergeInto(registers);
  reply.Array(registers.size());
  for (const uint8_t rank : registers) reply.Integer(rank);
}

void PfDebug(Call& call) {
  const auto action = call.args.Next();
  HyperLogLog sketch = OpenSketch(call.Write(call.args.Next()));
  if (!sketch.key().exists()) throw Error("The specified key does not exist");
  if (EqualsIgnoringCase(action, "ENCODING")) return call.reply.Status(sketch.is_dense() ? "dense" : "sparse");
  if (EqualsIgnoringCase(action, "TODENSE")) return call.reply.Integer(sketch.MakeDense());
  if (EqualsIgnoringCase(action, "GETREG")) return ReplyWithRegisters(call.reply, sketch);
  if (!EqualsIgnoringCase(action, "DECODE")) throw Error("Unknown PFDEBUG subcommand '{}'", Excerpt(action));
  if (sketch.is_dense()) throw Error("HLL encoding is not sparse");
  call.reply.Bulk(sketch.DescribeRuns());
}

void PfSelfTest(Call& call) {
  if (!hll::PassesSelfTest()) throw CommandError("TESTFAILED the sparse and dense forms disagree, or miscount");
  call.reply.Ok();
}

template <void (*kHandler)(Call&)>
void ReportingDamage(Call& call) {
  try {
    kHandler(call);
  } catch (const hll::DamagedSketch& damage) {
    throw CommandError(fmt::format("INVALIDOBJ {}", damage.what()));
  }
}

// clang-format off
constexpr Command kHyperLogLogCommands[] = {
    {.name = "pfadd", .arity = AtLeast(2), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = ReportingDamage<PfAdd>, .syntax = "key [element...]", .summary = "Adds elements to a HyperLogLog."},
    {.name = "pfcount", .arity = AtLeast(2), .flags = kReadOnly | kMayWrite, .keys = {KeysFrom(1, kRW | kAccess)},
     .run = ReportingDamage<PfCount>, .syntax = "key...", .summary = "Estimates how many different elements were added."},
    {.name = "pfdebug", .arity = Exactly(3), .flags = kWrite | kGrows | kAdmin, .keys = {KeyAt(2, kRW | kAccess)},
     .run = ReportingDamage<PfDebug>, .syntax = "<DECODE | ENCODING | GETREG | TODENSE> key",
     .summary = "Shows how a HyperLogLog is stored, or makes it dense."},
    {.name = "pfmerge", .arity = AtLeast(2), .flags = kWrite | kGrows,
     .keys = {KeyAt(1, kInserts | kAccess), KeysFrom(2, kReads)}, .run = ReportingDamage<PfMerge>,
     .syntax = "destkey [sourcekey...]", .summary = "Adds the elements of other HyperLogLogs to one."},
    {.name = "pfselftest", .arity = Exactly(1), .flags = kAdmin | kOnWorker, .run = PfSelfTest,
     .summary = "Checks the HyperLogLog code against known counts."},
};
// clang-format on

}  // namespace

CommandFamily HyperLogLogCommands() { return {"hyperloglog", kHyperLogLogCategory, kHyperLogLogCommands}; }

}  // namespace scoria
