#include "encoding/row_key.h"

#include <cassert>

#include "encoding/bytes.h"

namespace scoria {
namespace {

std::string StartRowKey(Family family, uint64_t id, size_t more_bytes) {
  std::string row_key;
  row_key.reserve(kRowPrefixBytes + more_bytes);
  AppendU8(row_key, static_cast<uint8_t>(family));
  AppendU64(row_key, id);
  return row_key;
}

std::string TwoNumbersThenBytes(Family family, uint64_t first, uint64_t second, std::string_view bytes) {
  std::string row_key = StartRowKey(family, first, sizeof second + bytes.size());
  AppendU64(row_key, second);
  row_key.append(bytes);
  return row_key;
}

ByteReader ReaderAt(std::string_view row_key, size_t offset) {
  ByteReader reader(row_key);
  reader.Bytes(offset);
  return reader;
}

}  // namespace

RowRange RowsStartingWith(std::string_view prefix) {
  assert(!prefix.empty());
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
  return {std::string(prefix), end};
}

RowRange RowsOf(Family family) { return RowsStartingWith(std::string(1, static_cast<char>(family))); }

std::string RowPrefix(Family family, uint64_t id) { return StartRowKey(family, id, 0); }
uint64_t IdInPrefix(std::string_view row_key) { return ReaderAt(row_key, 1).U64(); }

std::string MetadataRowKey(KeyspaceId keyspace, std::string_view key) {
  std::string row_key = StartRowKey(Family::kMetadata, keyspace, key.size());
  row_key.append(key);
  return row_key;
}

std::string ExpiryRowKey(const ExpiryEntry& entry) {
  assert(entry.time_ms >= 0);
  return TwoNumbersThenBytes(Family::kExpiry, entry.time_ms, entry.keyspace, entry.key);
}

ExpiryEntry DecodeExpiryRowKey(std::string_view row_key) {
  ByteReader reader = ReaderAt(row_key, 1);
  return {.time_ms = static_cast<int64_t>(reader.U64()), .keyspace = reader.U64(), .key = reader.rest()};
}

std::string MemberRowKey(Family family, ObjectId object, const HashedMember& member) {
  return TwoNumbersThenBytes(family, object, member.hash, member.member);
}

HashedMember DecodeMemberRowKey(std::string_view row_key) {
  ByteReader reader = ReaderAt(row_key, kRowPrefixBytes);
  return {.hash = reader.U64(), .member = reader.rest()};
}

std::string NumberedRowKey(Family family, ObjectId object, uint64_t number) {
  return TwoNumbersThenBytes(family, object, number, {});
}

uint64_t NumberInRowKey(std::string_view row_key) { return ReaderAt(row_key, kRowPrefixBytes).U64(); }

std::string PageRowKey(Family family, ObjectId object, uint64_t tree, uint64_t number) {
  std::string row_key = StartRowKey(family, object, 1 + sizeof number);
  AppendVarint(row_key, tree);
  AppendU64(row_key, number);
  return row_key;
}

std::string SystemRowKey(SystemTag tag) { return {static_cast<char>(Family::kSystem), static_cast<char>(tag)}; }

std::string SystemRowKey(SystemTag tag, uint64_t id) {
  std::string row_key = SystemRowKey(tag);
  AppendU64(row_key, id);
  return row_key;
}

std::string ObjectRowKey(KeyspaceId keyspace, ObjectId object) {
  std::string row_key = SystemRowKey(SystemTag::kObject, keyspace);
  AppendU64(row_key, object);
  return row_key;
}

uint64_t LastIdInSystemRow(std::string_view row_key) {
  return ReaderAt(row_key, row_key.size() - sizeof(uint64_t)).U64();
}

}  // namespace scoria
