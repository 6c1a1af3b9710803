#include "storage/values/check_value.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/numbers.h"
#include "encoding/bloom.h"
#include "encoding/cuckoo.h"
#include "encoding/hash_rows.h"
#include "encoding/packed_members.h"
#include "encoding/score.h"
#include "encoding/stream_rows.h"
#include "storage/rocks/disk.h"
#include "storage/types/string.h"
#include "storage/values/check_tree.h"

namespace scoria {
namespace {

void IgnoreElement(std::string_view /*key*/, std::string_view /*value*/) {}

bool MayBeEmpty(ValueType type) {
  return type != ValueType::kList && type != ValueType::kSet && type != ValueType::kSortedSet &&
         type != ValueType::kHash;
}

class ValueChecker {
 public:
  ValueChecker(const Disk& disk, uint64_t member_hash_seed, const Metadata& metadata)
      : disk_(disk), member_hash_seed_(member_hash_seed), metadata_(metadata) {}

  void Run() {
    Verify(has_rows() == (metadata_.object != 0), "its backing and its object disagree");
    Verify(metadata_.size > 0 || MayBeEmpty(metadata_.type), "it is an empty collection");
    CheckByType();
    if (has_rows()) CheckForStrayRows();
  }

 private:
  bool has_rows() const { return metadata_.backing == Backing::kRows || metadata_.backing == Backing::kRegisterRows; }
  DiskCursor Rows(Family family) const { return disk_.Scan(RowsStartingWith(RowPrefix(family, metadata_.object))); }
  uint64_t& used_rows(Family family) { return used_rows_[static_cast<size_t>(family)]; }

  void CheckByType() {
    switch (metadata_.type) {
      case ValueType::kString: return CheckString();
      case ValueType::kList: return CheckList();
      case ValueType::kSet: return CheckSet();
      case ValueType::kSortedSet: return CheckSortedSet();
      case ValueType::kHash: return CheckHash();
      case ValueType::kStream: return CheckStream();
      case ValueType::kBloomFilter: return CheckBloomFilter();
      case ValueType::kCuckooFilter: return CheckCuckooFilter();
    }
    throw CorruptData("its type is unknown");
  }

  void CheckForStrayRows() {
    for (const Family family : kFamilies) {
      if (!HoldsObjects(family)) continue;
      uint64_t rows = 0;
      for (DiskCursor row = Rows(family); row.valid(); row.Next()) ++rows;
      VerifyCount(fmt::format("rows in {}", kFamilyNames[static_cast<size_t>(family)]), rows, used_rows(family));
    }
  }

  // Returns the number of elements.
  uint64_t WalkTree(Family family, uint64_t tree, std::string_view root, ElementVisitor visit) {
    const TreeTotals totals = CheckTree(disk_, {family, metadata_.object, tree}, root, visit);
    used_rows(family) += totals.rows;
    return totals.elements;
  }

  Fingerprint FingerprintOfTree(Family family, uint64_t tree, std::string_view root) {
    Fingerprint elements;
    WalkTree(family, tree, root, [&](std::string_view key, std::string_view value) { elements.Add(key, value); });
    return elements;
  }

  void WalkMembers(Family family, ElementVisitor visit) {
    VerifyCount("members", has_rows() ? WalkMemberRows(family, visit) : WalkPackedMembers(visit), metadata_.size);
  }

  uint64_t WalkMemberRows(Family family, ElementVisitor visit) {
    for (DiskCursor row = Rows(family); row.valid(); row.Next(), ++used_rows(family)) {
      const auto [hash, member] = DecodeMemberRowKey(row.key());
      Verify(hash == HashBytes(member, member_hash_seed_), "a member is filed under the wrong hash");
      visit(member, row.value());
    }
    return used_rows(family);
  }

  uint64_t WalkPackedMembers(ElementVisitor visit) const {
    absl::flat_hash_set<std::string_view> members;
    for (ByteReader reader(metadata_.payload); !reader.empty();) {
      const auto [member, value] = ReadPackedMember(reader);
      Verify(members.insert(member).second, "a member is there twice");
      visit(member, value);
    }
    return members.size();
  }

  void CheckString() {
    if (!has_rows()) return VerifyCount("bytes", metadata_.payload.size(), metadata_.size);
    const Family family = metadata_.backing == Backing::kRows ? Family::kStringChunks : Family::kHllRegisters;
    for (DiskCursor row = Rows(family); row.valid(); row.Next(), ++used_rows(family)) {
      const __uint128_t end = __uint128_t{NumberInRowKey(row.key())} * String::kChunkBytes + row.value().size();
      Verify(row.value().size() <= String::kChunkBytes && end <= metadata_.size, "a chunk is too long for its place");
    }
  }

  void CheckList() {
    VerifyCount("elements", WalkTree(Family::kListItems, 0, metadata_.payload, IgnoreElement), metadata_.size);
  }

  void CheckSet() {
    std::optional<int64_t> previous;
    WalkMembers(Family::kSetMembers, [&](std::string_view member, std::string_view value) {
      Verify(value.empty(), "a member of a set has a value");
      if (metadata_.backing != Backing::kInlineIntegers) return;
      const std::optional<int64_t> number = ParseInt64(member);
      Verify(std::exchange(previous, number) < number, "its members are not integers in order");
    });
  }

  void CheckSortedSet() {
    Fingerprint expected;
    std::string previous;
    WalkMembers(Family::kZsetMembers, [&](std::string_view member, std::string_view value) {
      const double score = DecodeScore(value);
      Verify(!std::isnan(score), "a score is not a number");
      const std::string key = OrderKey(score, member);
      expected.Add(key, OrderValue(score));
      Verify(has_rows() || std::exchange(previous, key) < key, "its members are out of order");
    });
    Verify(!has_rows() || FingerprintOfTree(Family::kZsetScores, 0, metadata_.payload) == expected,
           "its tree of scores and its members disagree");
  }

  void CheckHash() {
    Fingerprint expected;
    WalkMembers(Family::kHashFields, [&](std::string_view field, std::string_view value) {
      const int64_t deadline_ms = DecodeFieldValue(value).deadline_ms;
      if (deadline_ms == kNoDeadline) return;
      Verify(EarlierDeadline(deadline_ms, metadata_.member_deadline_ms) == metadata_.member_deadline_ms,
             "a field is due before the key says that any is");
      expected.Add(DeadlineKey(deadline_ms, field));
    });
    Verify(!has_rows() || FingerprintOfTree(Family::kHashDeadlines, 0, metadata_.payload) == expected,
           "its tree of deadlines and its fields disagree");
  }

  void CheckStream() {
    ByteReader payload(metadata_.payload);
    const StreamHistory history = ReadStreamHistory(payload);
    const uint64_t last_tree = payload.Varint();
    WalkTree(Family::kStreamEntries, kGroupsTree, payload.Sized(), [&](std::string_view, std::string_view value) {
      Verify(CheckGroup(ByteReader(value).Varint()) <= last_tree, "a group has trees that are yet to be given out");
    });
    const auto check_entry = [&](std::string_view id, std::string_view fields) {
      Verify(DecodeStreamId(id) <= history.last_id, "an entry is beyond its last id");
      for (ByteReader reader(fields); !reader.empty();) ReadPackedMember(reader);
    };
    VerifyCount("entries", WalkTree(Family::kStreamEntries, kEntriesTree, payload.rest(), check_entry), metadata_.size);
  }

  // Takes the number of the group's first tree, and returns that of its last.
  uint64_t CheckGroup(uint64_t tree) {
    constexpr Family kFamily = Family::kStreamEntries;
    const Row row = disk_.Get(PageRowKey(kFamily, metadata_.object, tree, 0));
    Verify(row.exists(), "a group has lost its row");
    ++used_rows(kFamily);
    ByteReader record(row.value());
    ReadGroupPosition(record);
    const uint64_t last_turn = record.Varint();
    WalkTree(kFamily, tree, record.Sized(), [](std::string_view, std::string_view value) { DecodeConsumer(value); });

    Fingerprint by_owner;
    Fingerprint by_age;
    WalkTree(kFamily, ++tree, record.Sized(), [&](std::string_view id, std::string_view value) {
      const PendingEntry entry = DecodePendingEntry(id, value);
      Verify(entry.turn <= last_turn, "a pending entry has a turn that is yet to be taken");
      by_owner.Add(OwnerKey(entry));
      by_age.Add(AgeKey(entry), id);
    });
    for (const Fingerprint& index : {by_owner, by_age}) {
      Verify(FingerprintOfTree(kFamily, ++tree, record.Sized()) == index,
             "a group's pending entries and an index of them disagree");
    }
    return tree;
  }

  // Visits the rows of one layer of a filter. Those beyond it are left to be counted as strays.
  void WalkLayer(Family family, uint64_t layer, uint64_t rows, uint64_t row_bytes,
                 absl::FunctionRef<void(std::string_view)> visit) {
    const RowRange range = {PageRowKey(family, metadata_.object, layer, 0),
                            PageRowKey(family, metadata_.object, layer, rows)};
    for (DiskCursor row = disk_.Scan(range); row.valid(); row.Next(), ++used_rows(family)) {
      VerifyCount("bytes in a row", row.value().size(), row_bytes);
      visit(row.value());
    }
  }

  void CheckBloomFilter() {
    const bloom::Header header = bloom::DecodeHeader(metadata_.payload);
    uint64_t bits_set = 0;
    for (size_t number = 0; const bloom::Layer& layer : header.layers) {
      WalkLayer(Family::kBloomBlocks, number++, layer.blocks, layer.block_bytes, [&](std::string_view block) {
        for (const char byte : block) bits_set += std::popcount(static_cast<uint8_t>(byte));
      });
    }
    VerifyCount("bits set", bits_set, header.bits_set);
    Verify(metadata_.size <= std::min(bits_set, header.Capacity()), "it has more items than it could");
  }

  void CheckCuckooFilter() {
    const cuckoo::Header header = cuckoo::DecodeHeader(metadata_.payload);
    uint64_t items = 0;
    for (uint64_t layer = 0; layer < header.layers; ++layer) {
      const uint64_t buckets = header.BucketsPerPage(layer);
      WalkLayer(Family::kCuckooBuckets, layer, header.BucketsIn(layer) / buckets, buckets * header.bucket_size,
                [&](std::string_view page) { items += page.size() - std::ranges::count(page, '\0'); });
    }
    VerifyCount("items", items, metadata_.size);
  }

  const Disk& disk_;
  const uint64_t member_hash_seed_;
  const Metadata& metadata_;
  std::array<uint64_t, kFamilies.size()> used_rows_{};
};

}  // namespace

void CheckValue(const Disk& disk, uint64_t member_hash_seed, const Metadata& metadata) {
  ValueChecker(disk, member_hash_seed, metadata).Run();
}

}  // namespace scoria
