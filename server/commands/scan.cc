// Commands that look through a database for keys.
#include <algorithm>

#include "base/glob.h"
#include "server/clients/clients.h"
#include "server/commands/common/collections.h"
#include "server/commands/common/open_array.h"
#include "storage/engine/keyspace.h"
#include "storage/values/inspect.h"

namespace scoria {
namespace {

void Keys(Call& call) {
  call.IsolateIfNested();
  const auto pattern = call.args.Next();
  OpenArray matches(call.reply);
  for (KeyCursor keys(call.txn, call.session.db, GlobPrefix(pattern)); keys.valid(); keys.Next()) {
    if (GlobMatches(pattern, keys.key())) matches.Add().Bulk(keys.key());
  }
  matches.Finish();
}

// Keys that arrive ahead of a scan faster than it reads would keep it going for ever. So once it has taken the steps
// that the database needed at first, each page is a sixteenth longer than the last, until it outruns them.
uint64_t CountForPage(uint64_t count, const ScanProgress& progress) {
  return std::min<uint64_t>(count, UINT32_MAX) + std::max<int64_t>(0, -progress.keys_left) / 16;
}

void Scan(Call& call) {
  call.IsolateIfNested();
  const uint64_t cursor = ParseScanCursor(call.args.Next());
  const ScanOptions options = ParseScanOptions(call);
  ScanCursors& cursors = call.clients().scan_cursors;
  const std::optional<ScanProgress> progress =
      cursor == 0 ? ScanProgress{.keys_left = call.txn.Counts(call.session.db).keys} : cursors.Resume(cursor);
  if (!progress) throw Error("invalid cursor");

  ScanReply page(call.reply);
  const std::string prefix(GlobPrefix(options.pattern));
  const uint64_t count = CountForPage(options.count, *progress);
  std::optional<std::string> next = VisitKeys(call.txn, call.session.db, {prefix, progress->position, count},
                                              [&](std::string_view key, ValueType type) {
                                                if (options.type && !EqualsIgnoringCase(*options.type, TypeName(type)))
                                                  return;
                                                if (options.Matches(key)) page.Add(key);
                                              });
  page.Finish(next ? cursors.Save({std::move(*next), progress->keys_left - static_cast<int64_t>(count)}) : 0);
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
