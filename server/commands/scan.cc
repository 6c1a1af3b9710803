// Commands that look through a database for keys.
#include <algorithm>

#include "base/glob.h"
#include "server/clients/clients.h"
#include "server/commands/common/collections.h"
#include "storage/engine/keyspace.h"
#include "storage/values/inspect.h"

namespace scoria {
namespace {

void Keys(Call& call) {
  call.IsolateIfNested();
  const auto pattern = call.args.Next();
  const size_t start = call.reply.position();
  size_t count = 0;
  for (KeyCursor keys(call.txn, call.session.db, GlobPrefix(pattern)); keys.valid(); keys.Next()) {
    if (!GlobMatches(pattern, keys.key())) continue;
    call.reply.Bulk(keys.key());
    ++count;
  }
  call.reply.Prepend(start, [&] { call.reply.Array(count); });
}

// The least of `next` that still sorts after `last`.
std::string PositionBetween(std::string_view last, std::string_view next) {
  return std::string(next.substr(0, std::ranges::mismatch(last, next).in2 - next.begin() + 1));
}

void Scan(Call& call) {
  call.IsolateIfNested();
  const uint64_t cursor = ParseScanCursor(call.args.Next());
  const ScanOptions options = ParseScanOptions(call);
  ScanCursors& cursors = call.clients().scan_cursors;
  const std::optional<std::string> position = cursor == 0 ? "" : cursors.Resume(cursor);
  if (!position) throw Error("invalid cursor");

  ScanReply page(call.reply);
  KeyCursor keys(call.txn, call.session.db, GlobPrefix(options.pattern), *position);
  std::string last;
  for (uint64_t seen = 0; keys.valid() && seen < options.count; keys.Next(), ++seen) {
    last = keys.key();
    if (options.type && !EqualsIgnoringCase(*options.type, TypeName(keys.metadata().type))) continue;
    if (options.Matches(last)) page.Add(last);
  }
  page.Finish(keys.valid() ? cursors.Save(PositionBetween(last, keys.key())) : 0);
}

void PickRandomKey(Call& call) {
  call.IsolateIfNested();
  call.reply.BulkOrNull(RandomKey(call.txn, call.session.db));
}

// clang-format off
constexpr Command kScanCommands[] = {
    {.name = "keys", .arity = Exactly(2), .flags = kReadOnly | kOnWorker | kSortedInReplay,
     .categories = kDangerousCategory, .run = Keys,
     .syntax = "pattern", .summary = "Lists the keys that match a pattern. A literal prefix is a seek."},
    {.name = "randomkey", .arity = Exactly(1), .flags = kReadOnly | kOnWorker, .run = PickRandomKey,
     .summary = "Picks a key at random."},
    {.name = "scan", .arity = AtLeast(2), .flags = kReadOnly | kOnWorker, .run = Scan,
     .syntax = "cursor [MATCH pattern] [COUNT count] [TYPE type]", .summary = "Lists keys a page at a time."},
};
// clang-format on

}  // namespace

CommandFamily ScanCommands() { return {"generic", kKeyspaceCategory, kScanCommands}; }

}  // namespace scoria
