// What the commands of hashes, sets, sorted sets and lists have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/exec/call.h"

namespace scoria {

// Publishes `event` for a removal, and then `del` if that took the last element.
void NotifyRemoval(const Key& key, EventClass event_class, std::string_view event, Subkeys subkeys = {});

// Ends a STORE command: `destination` takes the scratch key's value and loses its deadline, or goes if there is none.
void ReplaceWithResult(Key& destination, Key& result, EventClass event_class, std::string_view event);

using FieldList = absl::InlinedVector<std::string_view, 8>;

// The count of HRANDFIELD and its kin: [count [`option`]]. A negative count allows repeats.
struct SampleOptions {
  uint64_t count;
  bool repeats;
  bool with_values;

  uint64_t ResultSize(uint64_t collection_size) const {
    return repeats && collection_size > 0 ? count : std::min(count, collection_size);
  }
};
SampleOptions ParseSampleOptions(Call& call, std::string_view option);

// cursor [MATCH pattern] [COUNT count], and what only one of the SCAN commands has.
uint64_t ParseScanCursor(std::string_view text);
struct ScanOptions {
  std::string_view pattern = "*";
  uint64_t count = 10;
  std::optional<std::string_view> type;  // SCAN's.
  bool no_values = false;                // HSCAN's.

  bool Matches(std::string_view name) const;
};
ScanOptions ParseScanOptions(Call& call);

// The reply of a SCAN command, whose cursor comes first but is known last.
class ScanReply {
 public:
  explicit ScanReply(Reply& reply) : reply_(reply), start_(reply.position()) {}

  void Add(std::string_view element);
  void Finish(uint64_t cursor);

 private:
  Reply& reply_;
  size_t start_;
  size_t elements_ = 0;
};

// key cursor [options], for HSCAN and its kin. `add` gets the collection, the options, the page and an entry.
template <typename Collection>
void ScanCollection(Call& call, auto add) {
  const auto name = call.args.Next();
  const uint64_t cursor = ParseScanCursor(call.args.Next());
  const Collection collection(call.Read(name));
  ScanReply page(call.reply);
  if (collection.size() == 0) return page.Finish(0);  // Whatever the options, as in Redis.
  const ScanOptions options = ParseScanOptions(call);
  page.Finish(
      collection.Scan(cursor, options.count, [&](const auto& entry) { add(collection, options, page, entry); }));
}

}  // namespace scoria
