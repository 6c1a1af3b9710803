// A commit group as replicas receive it. A record's place in the history is its offset: the bytes of all before it.
//
//   record   length:u64 check:u64 body check:u64    (XXH3 of the length and of the body, seeded with the offset)
//   body     next_id:varint item*
//   item     'P' row_key:sized value:sized
//            'D' row_key:sized
//            'S' row_key:sized splice:sized         (see encoding/splice.h)
//            'L' stripe:varint                      (to be locked while the rows are written)
//            'T' time_us:varint                     (of its commit, since the Unix epoch. First, and see Journal)
//            'G'                                    (every stripe)
//            'E' kind:u8 db:varint key:sized text:sized count:varint subkey:sized*
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "storage/log/effects.h"
#include "storage/log/lock_set.h"
#include "storage/rocks/row.h"

namespace scoria {

// Appends the items for one transaction's locks and effects.
void AppendNotes(std::string& notes, const LockSet& locks, std::span<const Effect> effects);

// Returns nothing if the group holds nothing for a replica.
std::string EncodeRecord(uint64_t offset, uint64_t next_id, int64_t time_us, std::span<const Row* const> rows,
                         std::string_view notes);

// A record is whole, but holds something that this release does not know. Asking for it again would not help.
class NewerRecord : public std::runtime_error {
 public:
  NewerRecord() : std::runtime_error("its records come from a newer release of Scoria. Upgrade this server") {}
};

// What the archive needs to know of a record, which takes no copy of its rows.
struct RecordOutline {
  // Of the record at the front of `input`, which lies at `offset`, if it is whole. Throws as Records::Decode does.
  static std::optional<RecordOutline> Of(uint64_t offset, std::string_view input);

  size_t bytes = 0;
  int64_t time_us = 0;
  std::vector<Effect> audits;
};

// Records that follow one another, taken together.
struct Records {
  // Reads the whole ones at the front of `input`, which lies at `offset`, as far as the last that was committed by
  // `until_us`, or the first that takes `spliced_bytes` past `enough_bytes`. Throws CorruptData, or NewerRecord.
  static Records Decode(uint64_t offset, std::string_view input, int64_t until_us = INT64_MAX,
                        uint64_t enough_bytes = UINT64_MAX);

  std::string_view bytes;
  uint64_t next_id = 0;
  int64_t time_us = 0;                // Of the last. Those of the first release have none.
  std::optional<HistoryRow> history;  // If they change it.
  std::vector<Row> rows;              // In the order of their writing. Some are splices.
  uint64_t spliced_bytes = 0;         // Of the rows that those make.
  LockSet locks;
  std::vector<Effect> effects;
};

}  // namespace scoria
