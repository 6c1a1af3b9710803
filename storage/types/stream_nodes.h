// Where Redis would have cut a stream into nodes. Nothing is stored in them, but `~` trims only whole ones, so programs
// can tell. The cuts depend on entries that have since been deleted, and so cannot be worked out from those that
// remain.
//
// The last node is *open*. The others are in a tree, each under the first id of the next. A node goes with its last
// entry.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "encoding/stream_rows.h"
#include "storage/tree/counted_tree.h"

namespace scoria {

// `entries` is always the stream's tree of them.
class StreamNodes {
 public:
  using Words = std::span<const std::string_view>;  // An entry's fields and values.

  StreamNodes(Transaction& txn, const TreeHome& home, const StreamRecord& record);

  // For the stream's record.
  const StreamNode& open() const { return open_; }
  std::string Root() const { return closed_.Root(); }

  uint64_t Count(const CountedTree& entries) const { return closed_.size() + !entries.empty(); }

  // Call the first before the entry is added, and the others once entries have gone.
  void NoteAppend(const CountedTree& entries, StreamId id, Words words);
  void NoteErasure(const CountedTree& entries, StreamId id);
  void NoteErasureOfFirst(const CountedTree& entries);

  struct Extent {
    uint64_t end = 0;     // The rank past its last entry.
    StreamId last_id;     // Which may have been deleted.
    bool is_new = false;  // It has just been cut from entries of format 1, so the stream must be stored.
  };
  // Of the node at `index`, which starts at the rank `begin`.
  Extent ExtentOf(const CountedTree& entries, uint64_t index, uint64_t begin);

 private:
  StreamNode NodeAt(uint64_t index) const;
  uint64_t EndOf(const CountedTree& entries, uint64_t index) const;
  void Measure(const CountedTree& entries, uint64_t index, uint64_t begin);

  const Limits* limits_;
  StreamNode open_;
  CountedTree closed_;
};

}  // namespace scoria
