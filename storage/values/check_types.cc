#include "storage/values/check_types.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/numbers.h"
#include "encoding/bloom.h"
#include "encoding/cuckoo.h"
#include "encoding/hash_rows.h"
#include "encoding/json/chunks.h"
#include "encoding/json/parse.h"
#include "encoding/packed_members.h"
#include "encoding/score.h"
#include "encoding/stream_rows.h"
#include "storage/types/string.h"

namespace scoria {
namespace {

void IgnoreElement(std::string_view /*key*/, std::string_view /*value*/) {}

// Takes the number of the group's first tree, and returns that of its last.
uint64_t CheckGroup(ValueChecker& value, uint64_t tree) {
  constexpr Family kFamily = Family::kStreamEntries;
  const Row row = value.disk.Get(PageRowKey(kFamily, value.metadata.object, tree, 0));
  Verify(row.exists(), "a group has lost its row");
  ++value.used_rows(kFamily);
  ByteReader record(row.value());
  ReadGroupPosition(record);
  const uint64_t last_turn = record.Varint();
  value.WalkTree(kFamily, tree, record.Sized(),
                 [](std::string_view, std::string_view stored) { DecodeConsumer(stored); });

  Fingerprint by_owner;
  Fingerprint by_age;
  value.WalkTree(kFamily, ++tree, record.Sized(), [&](std::string_view id, std::string_view stored) {
    const PendingEntry entry = DecodePendingEntry(id, stored);
    Verify(entry.turn <= last_turn, "a pending entry has a turn that is yet to be taken");
    by_owner.Add(OwnerKey(entry));
    by_age.Add(AgeKey(entry), id);
  });
  for (const Fingerprint& index : {by_owner, by_age}) {
    Verify(value.FingerprintOfTree(kFamily, ++tree, record.Sized()) == index,
           "a group's pending entries and an index of them disagree");
  }
  return tree;
}

}  // namespace

void CheckString(ValueChecker& value) {
  if (!value.has_rows()) return VerifyCount("bytes", value.metadata.payload.size(), value.metadata.size);
  const auto [family, chunk_bytes] = ChunkLayout::Of(value.metadata);
  for (DiskCursor row = value.Rows(family); row.valid(); row.Next(), ++value.used_rows(family)) {
    const __uint128_t end = __uint128_t{NumberInRowKey(row.key())} * chunk_bytes + row.value().size();
    Verify(row.value().size() <= chunk_bytes && end <= value.metadata.size, "a chunk is too long for its place");
  }
}

void CheckList(ValueChecker& value) {
  VerifyCount("elements", value.WalkTree(Family::kListItems, 0, value.metadata.payload, IgnoreElement),
              value.metadata.size);
}

void CheckSet(ValueChecker& value) {
  std::optional<int64_t> previous;
  value.WalkMembers(Family::kSetMembers, [&](std::string_view member, std::string_view stored) {
    Verify(stored.empty(), "a member of a set has a value");
    if (value.metadata.backing != Backing::kInlineIntegers) return;
    const std::optional<int64_t> number = ParseInt64(member);
    Verify(std::exchange(previous, number) < number, "its members are not integers in order");
  });
}

void CheckSortedSet(ValueChecker& value) {
  Fingerprint expected;
  std::string previous;
  value.WalkMembers(Family::kZsetMembers, [&](std::string_view member, std::string_view stored) {
    const double score = DecodeScore(stored);
    Verify(!std::isnan(score), "a score is not a number");
    const std::string key = OrderKey(score, member);
    expected.Add(key, OrderValue(score));
    Verify(value.has_rows() || std::exchange(previous, key) < key, "its members are out of order");
  });
  Verify(!value.has_rows() || value.FingerprintOfTree(Family::kZsetScores, 0, value.metadata.payload) == expected,
         "its tree of scores and its members disagree");
}

void CheckHash(ValueChecker& value) {
  Fingerprint expected;
  value.WalkMembers(Family::kHashFields, [&](std::string_view field, std::string_view stored) {
    const int64_t deadline_ms = DecodeFieldValue(stored).deadline_ms;
    if (deadline_ms == kNoDeadline) return;
    Verify(EarlierDeadline(deadline_ms, value.metadata.member_deadline_ms) == value.metadata.member_deadline_ms,
           "a field is due before the key says that any is");
    expected.Add(DeadlineKey(deadline_ms, field));
  });
  Verify(!value.has_rows() || value.FingerprintOfTree(Family::kHashDeadlines, 0, value.metadata.payload) == expected,
         "its tree of deadlines and its fields disagree");
}

void CheckStream(ValueChecker& value) {
  const StreamRecord record = DecodeStreamRecord(value.metadata.payload);
  const auto check_node = [&](std::string_view end, std::string_view node) {
    Verify(DecodeStreamNode(node).first_id < DecodeStreamId(end), "a node ends before it begins");
  };
  value.WalkTree(Family::kStreamEntries, kNodesTree, record.nodes_root, check_node);
  value.WalkTree(Family::kStreamEntries, kGroupsTree, record.groups_root,
                 [&](std::string_view, std::string_view stored) {
                   Verify(CheckGroup(value, ByteReader(stored).Varint()) <= record.last_tree,
                          "a group has trees that are yet to be given out");
                 });
  const auto check_entry = [&](std::string_view id, std::string_view fields) {
    Verify(DecodeStreamId(id) <= record.history.last_id, "an entry is beyond its last id");
    for (ByteReader reader(fields); !reader.empty();) ReadPackedMember(reader);
  };
  VerifyCount("entries", value.WalkTree(Family::kStreamEntries, kEntriesTree, record.entries_root, check_entry),
              value.metadata.size);
}

void CheckBloomFilter(ValueChecker& value) {
  const bloom::Header header = bloom::DecodeHeader(value.metadata.payload);
  uint64_t bits_set = 0;
  for (size_t number = 0; const bloom::Layer& layer : header.layers) {
    value.WalkLayer(Family::kBloomBlocks, number++, layer.blocks, layer.block_bytes, [&](std::string_view block) {
      for (const char byte : block) bits_set += std::popcount(static_cast<uint8_t>(byte));
    });
  }
  VerifyCount("bits set", bits_set, header.bits_set);
  Verify(value.metadata.size <= std::min(bits_set, header.Capacity()), "it has more items than it could");
}

void CheckCuckooFilter(ValueChecker& value) {
  const cuckoo::Header header = cuckoo::DecodeHeader(value.metadata.payload);
  uint64_t items = 0;
  for (uint64_t layer = 0; layer < header.layers; ++layer) {
    const uint64_t buckets = header.BucketsPerPage(layer);
    value.WalkLayer(Family::kCuckooBuckets, layer, header.BucketsIn(layer) / buckets, buckets * header.bucket_size,
                    [&](std::string_view page) { items += page.size() - std::ranges::count(page, '\0'); });
  }
  VerifyCount("items", items, value.metadata.size);
}

void CheckJson(ValueChecker& value) {
  std::string text(value.has_rows() ? "" : value.metadata.payload);
  json::ScanState state;
  for (ByteReader entries(value.has_rows() ? value.metadata.payload : ""); !entries.empty();) {
    json::ChunkEntry entry = json::ReadChunkEntry(entries);
    const Row row =
        value.disk.Get(NumberedRowKey(json::kChunkFamily, value.metadata.object, std::exchange(entry.number, 0)));
    Verify(row.exists(), "it has lost a chunk");
    Verify(json::DescribeChunk(row.value(), state) == entry, "a chunk and its entry disagree");
    ++value.used_rows(json::kChunkFamily);
    text += row.value();
  }
  VerifyCount("bytes", text.size(), value.metadata.size);
  try {
    Verify(json::Parse(text).text == text, "its JSON is not canonical");
  } catch (const json::Invalid& error) {
    throw CorruptData(fmt::format("it is not JSON: {}", error.what()));
  }
}

}  // namespace scoria
