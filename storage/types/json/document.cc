#include "storage/types/json/document.h"

namespace scoria::json {
namespace {

constexpr uint64_t kMaxInlineBytes = 8 << 10;

const Metadata& JsonMetadata(const Key& key) {
  key.Expect(ValueType::kJson);
  return key.metadata();
}

}  // namespace

Document::Document(Meter& meter, Key key) : key_(std::move(key)), text_(meter, JsonMetadata(key_)) {}

void Document::Save() {
  ObjectId object = key_.metadata().object;
  // A document whose size hovers at the limit must not move at every edit.
  if (text_.size() <= (object == 0 ? kMaxInlineBytes : kMaxInlineBytes / 2)) return Assign(root().Json());
  if (object == 0) object = key_.txn().NewObject();
  Store(object, text_.size(), text_.WriteChunks(object));
}

void Document::Assign(std::string_view canonical) {
  if (canonical.size() <= kMaxInlineBytes) return Store(0, canonical.size(), canonical);
  Transaction& txn = key_.txn();
  CheckDocumentSize(canonical.size(), txn.limits().memory.one_value());
  const ObjectId object = txn.NewObject();
  std::string payload;
  uint64_t number = 0;
  CutIntoChunks(canonical, {}, ChunkBytesFor(canonical.size()), [&](ChunkEntry entry, std::string_view bytes) {
    entry.number = ++number;
    txn.Put(NumberedRowKey(kChunkFamily, object, number), bytes);
    AppendChunkEntry(payload, entry);
  });
  Store(object, canonical.size(), payload);
}

void Document::Store(ObjectId object, uint64_t size, std::string_view payload) {
  key_.Store({.type = ValueType::kJson,
              .backing = object == 0 ? Backing::kInline : Backing::kRows,
              .deadline_ms = key_.metadata().deadline_ms,
              .object = object,
              .size = size,
              .payload = payload});
}

}  // namespace scoria::json
