#include "encoding/rdb/collections.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "base/numbers.h"
#include "encoding/rdb/packed.h"

namespace scoria::rdb {
namespace {

using enum Type;

constexpr uint64_t kPlainNode = 1;  // Of a list: one element by itself.
constexpr uint64_t kPackedNode = 2;
constexpr uint64_t kMaxFieldDeadlineMs = (uint64_t{1} << 48) - 1;

Packing PackingOf(Type type) {
  if (type == kSetIntset) return Packing::kIntset;
  if (type == kHashZipmap) return Packing::kZipmap;
  return type <= kListOfZiplists ? Packing::kZiplist : Packing::kListpack;
}

void ReadPackedElements(Input& in, Type type, absl::FunctionRef<void(std::string_view)> visit) {
  for (PackedReader packed(PackingOf(type), in.String()); !packed.AtEnd();) visit(packed.Next());
}

double CheckedScore(double score) {
  Require(!std::isnan(score), "a score is not a number");
  return score;
}

double ParseScore(std::string_view text) { return CheckedScore(ParseLooseDouble(text).value_or(NAN)); }

double ReadScore(Input& in, Type type) {
  if (type == kSortedSet) return CheckedScore(std::bit_cast<double>(in.Fixed(8)));
  const uint8_t length = in.U8();
  if (length < kScoreIsNan) return ParseScore(in.Bytes(length));
  return CheckedScore(length == kScoreIsNan ? NAN : length == kScoreIsInfinite ? INFINITY : -INFINITY);
}

int64_t CheckedDeadline(uint64_t deadline_ms) {
  Require(deadline_ms <= kMaxFieldDeadlineMs, "a field's deadline is out of range");
  return static_cast<int64_t>(deadline_ms);
}

void ReadPlainFields(Input& in, Type type, FieldVisitor visit) {
  const uint64_t first_ms = type == kHashWithDeadlines ? in.Fixed(8) : 1;
  for (uint64_t left = in.Length(); left > 0; --left) {
    const uint64_t stored = type == kHash ? 0 : in.Length();
    const std::string field = in.String();
    visit(field, in.String(), stored == 0 ? kNoDeadline : CheckedDeadline(first_ms + stored - 1));
  }
}

void ReadValkeyFields(Input& in, FieldVisitor visit) {
  for (uint64_t left = in.Length(); left > 0; --left) {
    const std::string field = in.String();
    const std::string value = in.String();
    const int64_t deadline_ms = SignedLittleEndian(in.Bytes(8));
    Require(deadline_ms >= -1, "a field's deadline is out of range");
    visit(field, value, deadline_ms == -1 ? kNoDeadline : std::max<int64_t>(deadline_ms, 1));
  }
}

[[noreturn]] void RefuseType(int stored) {
  throw CorruptData(fmt::format("Scoria lacks type {}, which may be an array", stored));
}

void ReadNode(StreamId node_id, PackedReader& node, EntryVisitor visit) {
  int64_t live = node.NextInteger();
  node.NextInteger();
  std::vector<std::string> node_fields;
  for (int64_t left = node.NextInteger(); left > 0; --left) node_fields.push_back(node.Next());
  node.NextInteger();
  for (std::vector<std::string> words; !node.AtEnd(); words.clear()) {
    const int64_t flags = node.NextInteger();
    const StreamId id{.ms = node_id.ms + node.NextInteger(), .sequence = node_id.sequence + node.NextInteger()};
    const bool shares_fields = (flags & kEntryHasNodesFields) != 0;
    const uint64_t count = shares_fields ? node_fields.size() : node.NextInteger();
    for (uint64_t i = 0; i < count; ++i) {
      words.push_back(shares_fields ? node_fields[i] : node.Next());
      words.push_back(node.Next());
    }
    node.NextInteger();
    if ((flags & kEntryIsDeleted) != 0) continue;
    Require(live-- > 0, "a stream's node has the wrong count");
    visit(id, words);
  }
  Require(live == 0, "a stream's node has the wrong count");
}

}  // namespace

Type TypeIn(uint64_t version, uint8_t stored) {
  const bool is_valkeys_own = version == kVersionOfValkey9 && Type{stored} > kStreamWithActivity;
  if (is_valkeys_own && Type{stored} == kHashWithAbsoluteDeadlines) return kValkeyHashWithDeadlines;
  if (is_valkeys_own || Type{stored} == kValkeyHashWithDeadlines) RefuseType(stored);
  return Type{stored};
}

ValueType ValueTypeOf(Type type) {
  // clang-format off
  switch (type) {
    case kString:
      return ValueType::kString;
    case kList: case kListZiplist: case kListOfZiplists: case kListOfListpacks:
      return ValueType::kList;
    case kSet: case kSetIntset: case kSetListpack:
      return ValueType::kSet;
    case kSortedSetOfText: case kSortedSet: case kSortedSetZiplist: case kSortedSetListpack:
      return ValueType::kSortedSet;
    case kHash: case kHashZipmap: case kHashZiplist: case kHashListpack: case kHashWithAbsoluteDeadlines:
    case kEarlyHashListpackWithDeadlines: case kHashWithDeadlines: case kHashListpackWithDeadlines:
    case kValkeyHashWithDeadlines:
      return ValueType::kHash;
    case kStream: case kStreamWithHistory: case kStreamWithActivity: case kStreamWithProducers: case kStreamWithReturns:
      return ValueType::kStream;
    case kModule:
      break;
  }
  // clang-format on
  RefuseType(static_cast<int>(type));
}

void ReadElements(Input& in, Type type, absl::FunctionRef<void(std::string_view)> visit) {
  if (type == kListZiplist || type == kSetIntset || type == kSetListpack) return ReadPackedElements(in, type, visit);
  for (uint64_t left = in.Length(); left > 0; --left) {
    const uint64_t node = type == kListOfListpacks ? in.Length() : type == kListOfZiplists ? kPackedNode : kPlainNode;
    Require(node == kPlainNode || node == kPackedNode, "a list's node has an unknown form");
    node == kPlainNode ? visit(in.String()) : ReadPackedElements(in, type, visit);
  }
}

void ReadScoredMembers(Input& in, Type type, absl::FunctionRef<void(std::string_view, double)> visit) {
  if (type == kSortedSet || type == kSortedSetOfText) {
    for (uint64_t left = in.Length(); left > 0; --left) {
      const std::string member = in.String();
      visit(member, ReadScore(in, type));
    }
    return;
  }
  for (PackedReader packed(PackingOf(type), in.String()); !packed.AtEnd();) {
    const std::string member = packed.Next();
    visit(member, ParseScore(packed.Next()));
  }
}

void ReadFields(Input& in, Type type, FieldVisitor visit) {
  if (type == kValkeyHashWithDeadlines) return ReadValkeyFields(in, visit);
  if (type == kHash || type == kHashWithDeadlines || type == kHashWithAbsoluteDeadlines) {
    return ReadPlainFields(in, type, visit);
  }
  if (type == kHashListpackWithDeadlines) in.Fixed(8);  // The first deadline.
  const bool has_deadlines = type == kHashListpackWithDeadlines || type == kEarlyHashListpackWithDeadlines;
  for (PackedReader packed(PackingOf(type), in.String()); !packed.AtEnd();) {
    const std::string field = packed.Next();
    const std::string value = packed.Next();
    visit(field, value, has_deadlines ? CheckedDeadline(packed.NextInteger()) : kNoDeadline);
  }
}

void ReadStreamEntries(Input& in, EntryVisitor visit) {
  for (uint64_t left = in.Length(); left > 0; --left) {
    const StreamId node_id = DecodeRawId(in.String());
    PackedReader node(Packing::kListpack, in.String());
    ReadNode(node_id, node, visit);
  }
}

}  // namespace scoria::rdb
