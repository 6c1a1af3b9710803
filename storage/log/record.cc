#include "storage/log/record.h"

#include <bitset>

#include "base/hashing.h"
#include "encoding/bytes.h"
#include "encoding/splice.h"

namespace scoria {
namespace {

// The first byte of each item in a record.
constexpr char kPut = 'P', kDelete = 'D', kSplice = 'S', kLock = 'L', kGate = 'G', kEffect = 'E', kTime = 'T';

constexpr size_t kNumberBytes = sizeof(uint64_t);
constexpr size_t kHeaderBytes = 2 * kNumberBytes;

void Require(bool holds) {
  if (!holds) throw CorruptData("a record from the primary is damaged");
}

Effect ReadEffect(ByteReader& in) {
  Effect effect{.kind = Effect::Kind{in.U8()},
                .db = static_cast<DbIndex>(in.Varint()),
                .key = std::string(in.Sized()),
                .text = std::string(in.Sized())};
  if (effect.kind >= Effect::Kind::kKeyRead) throw NewerRecord();
  for (uint64_t count = in.Varint(); count > 0; --count) effect.subkeys.emplace_back(in.Sized());
  return effect;
}

std::string_view ReadRowKey(ByteReader& in) {
  const std::string_view row_key = in.Sized();
  Require(row_key.size() > 1);
  if (FamilyOf(row_key) > kFamilies.back()) throw NewerRecord();
  return row_key;
}

// Takes the record at the front of `in`, which lies at `offset`. Returns its body, or nothing if it is not whole.
std::optional<std::string_view> TakeBody(ByteReader& in, uint64_t offset) {
  if (in.rest().size() < kHeaderBytes + kNumberBytes) return std::nullopt;
  const std::string_view length = in.Bytes(kNumberBytes);
  Require(in.U64() == HashBytes(length, offset));
  const uint64_t body_bytes = ByteReader(length).U64();
  if (in.rest().size() - kNumberBytes < body_bytes) return std::nullopt;
  const std::string_view body = in.Bytes(body_bytes);
  Require(in.U64() == HashBytes(body, offset));
  return body;
}

// The time is always the first item.
int64_t TimeOf(ByteReader body) {
  body.Varint();
  return body.U8() == kTime ? static_cast<int64_t>(body.Varint()) : 0;
}

void ReadBody(ByteReader in, Records& records, std::bitset<kStripes>& stripes) {
  records.next_id = in.Varint();
  while (!in.empty()) {
    switch (in.U8()) {
      case kPut: {
        const std::string_view row_key = ReadRowKey(in);
        const Row& row = records.rows.emplace_back(row_key, in.Sized());
        if (IsSystemRow(row_key, SystemTag::kHistory)) records.history = HistoryRow::Decode(row.value());
        break;
      }
      case kDelete: records.rows.push_back(Row::Absent(ReadRowKey(in))); break;
      case kSplice: {
        const std::string_view row_key = ReadRowKey(in);
        records.spliced_bytes += SizeAfterSplice(records.rows.emplace_back(Row::Splice(row_key, in.Sized())).value());
        break;
      }
      case kLock: stripes.set(in.Varint() % kStripes); break;
      case kGate: stripes.set(); break;
      case kEffect: records.effects.push_back(ReadEffect(in)); break;
      case kTime: records.time_us = static_cast<int64_t>(in.Varint()); break;
      default: throw NewerRecord();
    }
  }
}

void SkipEffect(ByteReader& in) {
  in.U8(), in.Varint(), in.Sized(), in.Sized();
  for (uint64_t count = in.Varint(); count > 0; --count) in.Sized();
}

std::vector<Effect> AuditsIn(ByteReader in) {
  std::vector<Effect> audits;
  for (in.Varint(); !in.empty();) {
    switch (in.U8()) {
      case kPut:
      case kSplice: in.Sized(); [[fallthrough]];
      case kDelete: in.Sized(); break;
      case kLock:
      case kTime: in.Varint(); break;
      case kGate: break;
      case kEffect:
        if (Effect::Kind{ByteReader(in).U8()} == Effect::Kind::kAudit) audits.push_back(ReadEffect(in));
        else SkipEffect(in);
        break;
      default: throw NewerRecord();
    }
  }
  return audits;
}

}  // namespace

void AppendNotes(std::string& notes, const LockSet& locks, std::span<const Effect> effects) {
  if (locks.is_gate()) {
    notes += kGate;
  } else {
    for (const LockId lock : locks) AppendVarint(notes += kLock, StripeOf(lock));
  }
  for (const Effect& effect : effects) {
    if (effect.kind == Effect::Kind::kKeyRead) continue;
    AppendU8(notes += kEffect, static_cast<uint8_t>(effect.kind));
    AppendVarint(notes, effect.db);
    AppendSized(notes, effect.key);
    AppendSized(notes, effect.text);
    AppendVarint(notes, effect.subkeys.size());
    for (const std::string& subkey : effect.subkeys) AppendSized(notes, subkey);
  }
}

std::string EncodeRecord(uint64_t offset, uint64_t next_id, int64_t time_us, std::span<const Row* const> rows,
                         std::string_view notes) {
  if (rows.empty() && notes.empty()) return {};
  size_t most_bytes = 64 + notes.size();
  for (const Row* row : rows) most_bytes += 16 + row->key().size() + row->value().size();
  std::string record(kHeaderBytes, '\0');
  record.reserve(most_bytes);
  AppendVarint(record, next_id);
  AppendVarint(record += kTime, time_us);
  for (const Row* row : rows) {
    AppendSized(record += row->is_splice() ? kSplice : row->exists() ? kPut : kDelete, row->key());
    if (row->exists()) AppendSized(record, row->value());
  }
  record += notes;

  std::string header;
  AppendU64(header, record.size() - kHeaderBytes);
  AppendU64(header, HashBytes(header, offset));
  record.replace(0, kHeaderBytes, header);
  AppendU64(record, HashBytes(std::string_view(record).substr(kHeaderBytes), offset));
  return record;
}

std::optional<RecordOutline> RecordOutline::Of(uint64_t offset, std::string_view input) {
  ByteReader in(input);
  const std::optional<std::string_view> body = TakeBody(in, offset);
  if (!body) return std::nullopt;
  return RecordOutline{input.size() - in.rest().size(), TimeOf(ByteReader(*body)), AuditsIn(ByteReader(*body))};
}

Records Records::Decode(uint64_t offset, std::string_view input, int64_t until_us, uint64_t enough_bytes) {
  Records records;
  std::bitset<kStripes> stripes;
  for (ByteReader in(input); const auto body = TakeBody(in, offset + records.bytes.size());) {
    if (TimeOf(ByteReader(*body)) > until_us || records.spliced_bytes > enough_bytes) break;
    ReadBody(ByteReader(*body), records, stripes);
    records.bytes = input.substr(0, input.size() - in.rest().size());
  }
  for (size_t stripe = 0; stripe < kStripes; ++stripe) {
    if (stripes[stripe]) records.locks.Add(WholeStripe(stripe));
  }
  if (stripes.all()) records.locks = LockSet::Gate();
  return records;
}

}  // namespace scoria
