#include "server/commands/common/collections.h"

#include "base/glob.h"
#include "base/numbers.h"
#include "storage/values/dump.h"

namespace scoria {

void NotifyRemoval(const Key& key, EventClass event_class, std::string_view event, Subkeys subkeys) {
  key.Notify(event_class, event, subkeys);
  if (!key.exists()) key.Notify(kGenericEvent, "del");
}

void ReplaceWithResult(Key& destination, Key& result, EventClass event_class, std::string_view event) {
  if (!result.exists() && !destination.exists()) return;
  if (result.exists()) destination.NotifyOverwrite(result.metadata().type);
  destination.TakeFrom(result);
  rdb::DescribeValue(destination);
  if (destination.exists()) destination.Notify(event_class, event);
  else destination.Notify(kGenericEvent, "del");
}

SampleOptions ParseSampleOptions(Call& call, std::string_view option) {
  const int64_t count = ToInt64In(call.args.Next(), -INT64_MAX, INT64_MAX);
  const bool with_values = !option.empty() && call.args.Accept(option);
  call.args.ExpectEnd();
  const auto magnitude = static_cast<uint64_t>(std::abs(count));
  if (with_values && magnitude > INT64_MAX / 2) throw Error("value is out of range");
  return {.count = magnitude, .repeats = count < 0, .with_values = with_values};
}

uint64_t ParseScanCursor(std::string_view text) {
  const std::optional<uint64_t> cursor = ParseUint64(text);
  if (!cursor) throw Error("invalid cursor");
  return *cursor;
}

bool ScanOptions::Matches(std::string_view name) const { return GlobMatches(pattern, name); }

ScanOptions ParseScanOptions(Call& call) {
  Arguments& args = call.args;
  ScanOptions options;
  while (!args.empty()) {
    if (args.Accept("MATCH", 1)) {
      options.pattern = args.Next();
    } else if (args.Accept("COUNT", 1)) {
      const int64_t count = args.NextInt64();
      if (count < 1) throw SyntaxError();
      options.count = count;
    } else if (call.command.name == "scan" && args.Accept("TYPE", 1)) {
      options.type = args.Next();
    } else if (args.Accept("NOVALUES")) {
      if (call.command.name != "hscan") throw Error("NOVALUES option can only be used in HSCAN");
      options.no_values = true;
    } else {
      throw SyntaxError();
    }
  }
  return options;
}

void ScanReply::Add(std::string_view element) {
  reply_.Bulk(element);
  ++elements_;
}

void ScanReply::Finish(uint64_t cursor) {
  reply_.Prepend(start_, [&] {
    reply_.Array(2);
    reply_.Bulk(std::to_string(cursor));
    reply_.Array(elements_);
  });
}

}  // namespace scoria
