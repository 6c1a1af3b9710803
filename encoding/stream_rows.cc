#include "encoding/stream_rows.h"

#include <fmt/core.h>

#include <bit>

#include "encoding/byte_order.h"

namespace scoria {
namespace {

// Byte order is the order of the numbers.
void AppendOrdered(std::string& out, uint64_t number) {
  int length = static_cast<int>(std::bit_width(number) + 7) / 8;
  AppendU8(out, length);
  AppendBigEndian(out, number, length);
}

uint64_t ReadOrdered(ByteReader& reader) { return BigEndian(reader.Bytes(reader.U8())); }

void AppendId(std::string& out, StreamId id) {
  AppendOrdered(out, id.ms);
  AppendOrdered(out, id.sequence);
}

StreamId ReadStreamId(ByteReader& reader) { return {.ms = ReadOrdered(reader), .sequence = ReadOrdered(reader)}; }

void AppendNode(std::string& out, const StreamNode& node) {
  AppendVarint(out, node.entries);
  if (!node.is_measured()) return;
  AppendId(out, node.first_id);
  AppendId(out, node.last_id);
  AppendVarint(out, node.bytes);
  AppendU64(out, node.fields_hash);
}

StreamNode ReadNodeRecord(ByteReader& reader) {
  const uint64_t entries = reader.Varint();
  if (entries == 0) return {};
  return {.entries = entries,
          .first_id = ReadStreamId(reader),
          .last_id = ReadStreamId(reader),
          .bytes = reader.Varint(),
          .fields_hash = reader.U64()};
}

}  // namespace

std::optional<StreamId> StreamId::Successor() const {
  if (*this == Max()) return std::nullopt;
  return StreamId{ms + (sequence == UINT64_MAX), sequence + 1};
}

std::optional<StreamId> StreamId::Predecessor() const {
  if (*this == StreamId{}) return std::nullopt;
  return StreamId{ms - (sequence == 0), sequence - 1};
}

std::string StreamId::ToString() const { return fmt::format("{}-{}", ms, sequence); }

std::string EncodeStreamId(StreamId id) {
  std::string bytes;
  AppendId(bytes, id);
  return bytes;
}

StreamId DecodeStreamId(std::string_view bytes) {
  ByteReader reader(bytes);
  return ReadStreamId(reader);
}

std::string EncodeStreamNode(const StreamNode& node) {
  std::string value;
  AppendNode(value, node);
  return value;
}

StreamNode DecodeStreamNode(std::string_view value) {
  ByteReader reader(value);
  return ReadNodeRecord(reader);
}

std::string EncodeStreamRecord(const StreamRecord& record) {
  std::string out;
  out.reserve(sizeof record + record.nodes_root.size() + record.groups_root.size() + record.entries_root.size());
  AppendId(out, record.history.last_id);
  AppendId(out, record.history.max_deleted_id);
  AppendVarint(out, record.history.entries_added);
  AppendU8(out, 0);
  AppendNode(out, record.open_node);
  AppendSized(out, record.nodes_root);
  AppendVarint(out, record.last_tree);
  AppendSized(out, record.groups_root);
  out += record.entries_root;
  return out;
}

StreamRecord DecodeStreamRecord(std::string_view payload) {
  ByteReader reader(payload);
  StreamRecord record{.history = {.last_id = ReadStreamId(reader),
                                  .max_deleted_id = ReadStreamId(reader),
                                  .entries_added = reader.Varint()}};
  if (reader.rest().starts_with('\0')) {
    reader.U8();
    record.open_node = ReadNodeRecord(reader);
    record.nodes_root = reader.Sized();
  }
  record.last_tree = reader.Varint();
  record.groups_root = reader.Sized();
  record.entries_root = reader.rest();
  return record;
}

void AppendGroupPosition(std::string& out, const GroupPosition& position) {
  out += EncodeStreamId(position.last_delivered_id);
  AppendVarint(out, position.entries_read ? *position.entries_read + 1 : 0);
}

GroupPosition ReadGroupPosition(ByteReader& reader) {
  GroupPosition position{.last_delivered_id = ReadStreamId(reader)};
  if (const uint64_t stored = reader.Varint(); stored != 0) position.entries_read = stored - 1;
  return position;
}

std::string EncodeConsumer(const Consumer& consumer) {
  std::string value;
  AppendVarint(value, consumer.seen_ms);
  AppendVarint(value, static_cast<uint64_t>(consumer.active_ms) + 1);
  return value;
}

Consumer DecodeConsumer(std::string_view value) {
  ByteReader reader(value);
  return {.seen_ms = static_cast<int64_t>(reader.Varint()), .active_ms = static_cast<int64_t>(reader.Varint() - 1)};
}

std::string EncodePendingEntry(const PendingEntry& entry) {
  std::string value;
  AppendVarint(value, entry.delivered_ms);
  AppendVarint(value, entry.turn);
  AppendVarint(value, entry.deliveries);
  AppendU8(value, entry.owner.has_value());
  if (entry.owner) value += *entry.owner;
  return value;
}

PendingEntry DecodePendingEntry(std::string_view key, std::string_view value) {
  ByteReader reader(value);
  PendingEntry entry{.id = DecodeStreamId(key)};
  entry.delivered_ms = static_cast<int64_t>(reader.Varint());
  entry.turn = reader.Varint();
  entry.deliveries = static_cast<int64_t>(reader.Varint());
  if (reader.U8() != 0) entry.owner = reader.rest();
  return entry;
}

std::string OwnerPrefix(std::optional<std::string_view> owner) {
  std::string prefix;
  AppendVarint(prefix, owner ? owner->size() + 1 : 0);
  return prefix.append(owner.value_or(""));
}

std::string OwnerKey(const PendingEntry& entry) { return OwnerPrefix(entry.owner) + EncodeStreamId(entry.id); }

std::string AgeKey(const PendingEntry& entry) {
  std::string key;
  AppendOrdered(key, entry.owner ? static_cast<uint64_t>(entry.delivered_ms) + 1 : 0);
  AppendOrdered(key, entry.turn);
  return key;
}

}  // namespace scoria
