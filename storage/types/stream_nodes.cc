#include "storage/types/stream_nodes.h"

#include <utility>
#include <vector>

#include "base/hashing.h"
#include "storage/types/listpack_size.h"

namespace scoria {
namespace {

constexpr int64_t kMaxNodeBytes = 1 << 30;  // Whatever the setting is.
constexpr uint64_t kSmallNumberBytes = 2;

bool HasRoom(const StreamNode& node, StreamNodes::Words words, const Limits& limits) {
  const int64_t max_bytes = limits.stream_node_max_bytes;
  const int64_t max_entries = limits.stream_node_max_entries;
  uint64_t bytes = node.bytes + ListpackEntryBytes(static_cast<int64_t>(node.entries));
  for (const std::string_view word : words) bytes += word.size();
  return node.is_measured() &&
         std::cmp_less(bytes, max_bytes > 0 ? std::min(max_bytes, kMaxNodeBytes) : kMaxNodeBytes) &&
         (max_entries == 0 || std::cmp_less(node.entries, max_entries));
}

// See encoding/rdb/format.h for what a node holds. An entry with the same fields as the first leaves them out.
void AddToNode(StreamNode& node, StreamId id, StreamNodes::Words words) {
  const int64_t pairs = std::ssize(words) / 2;
  uint64_t fields_hash = 0;
  uint64_t field_bytes = ListpackEntryBytes(pairs);
  for (size_t i = 0; i < words.size(); i += 2) {
    fields_hash = HashBytes(words[i], fields_hash);
    field_bytes += ListpackEntryBytes(words[i]);
    node.bytes += ListpackEntryBytes(words[i + 1]);
  }
  if (node.entries++ == 0) {
    node.first_id = id;
    node.fields_hash = fields_hash;
    node.bytes += kEmptyListpackBytes + 2 * kSmallNumberBytes + field_bytes;
  }
  node.last_id = id;
  node.bytes += kSmallNumberBytes + ListpackEntryBytes(static_cast<int64_t>(id.ms - node.first_id.ms)) +
                ListpackEntryBytes(static_cast<int64_t>(id.sequence - node.first_id.sequence));
  node.bytes +=
      fields_hash == node.fields_hash ? ListpackEntryBytes(pairs + 3) : field_bytes + ListpackEntryBytes(2 * pairs + 4);
}

}  // namespace

StreamNodes::StreamNodes(Transaction& txn, const TreeHome& home, const StreamRecord& record)
    : limits_(&txn.limits()), open_(record.open_node), closed_(txn, home, record.nodes_root) {}

StreamNode StreamNodes::NodeAt(uint64_t index) const {
  return index < closed_.size() ? DecodeStreamNode(closed_.At(index).value()) : open_;
}

uint64_t StreamNodes::EndOf(const CountedTree& entries, uint64_t index) const {
  return index < closed_.size() ? entries.CountBelow(closed_.At(index).key()) : entries.size();
}

void StreamNodes::NoteAppend(const CountedTree& entries, StreamId id, Words words) {
  if (!entries.empty() && !HasRoom(open_, words, *limits_)) {
    closed_.Append(EncodeStreamId(id), EncodeStreamNode(std::exchange(open_, {})));
  }
  AddToNode(open_, id, words);
}

void StreamNodes::NoteErasure(const CountedTree& entries, StreamId id) {
  if (closed_.empty()) return NoteErasureOfFirst(entries);
  uint64_t index = closed_.CountBelow(EncodeStreamId(id) + '\0');
  if (EndOf(entries, index) > (index == 0 ? 0 : EndOf(entries, index - 1))) return;
  if (index == closed_.size()) open_ = NodeAt(--index);
  closed_.EraseRange(index, 1);
}

void StreamNodes::NoteErasureOfFirst(const CountedTree& entries) {
  if (entries.empty()) open_ = {};
  if (closed_.empty()) return;
  const uint64_t gone = entries.empty() ? closed_.size() : closed_.CountBelow(std::string(entries.At(0).key()) + '\0');
  if (gone > 0) closed_.EraseRange(0, gone);
}

StreamNodes::Extent StreamNodes::ExtentOf(const CountedTree& entries, uint64_t index, uint64_t begin) {
  if (const StreamNode node = NodeAt(index); node.is_measured()) return {EndOf(entries, index), node.last_id};
  Measure(entries, index, begin);
  return {EndOf(entries, index), NodeAt(index).last_id, /*is_new=*/true};
}

// Cuts from the front of an unmeasured node what would have made a real one.
void StreamNodes::Measure(const CountedTree& entries, uint64_t index, uint64_t begin) {
  const uint64_t end = EndOf(entries, index);
  StreamNode node;
  for (auto at = entries.At(begin); at.rank() < end; at.Next()) {
    std::vector<std::string_view> words;
    for (ByteReader reader(at.value()); !reader.empty();) words.push_back(reader.Sized());
    if (node.is_measured() && !HasRoom(node, words, *limits_)) {
      closed_.Put(at.key(), EncodeStreamNode(node));
      return;
    }
    AddToNode(node, DecodeStreamId(at.key()), words);
  }
  if (index < closed_.size()) closed_.ReplaceAt(index, EncodeStreamNode(node));
  else open_ = node;
}

}  // namespace scoria
