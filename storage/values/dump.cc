#include "storage/values/dump.h"

#include <cmath>

#include "base/errors.h"
#include "base/numbers.h"
#include "encoding/rdb/packed.h"
#include "encoding/rdb/payload.h"
#include "storage/types/hash.h"
#include "storage/types/list.h"
#include "storage/types/set.h"
#include "storage/types/sorted_set.h"
#include "storage/types/stream.h"
#include "storage/types/string.h"
#include "storage/values/type_table.h"

namespace scoria::rdb {
namespace {

// Redis's defaults.
constexpr int64_t kNodeEntries = 100;
constexpr size_t kNodeBytes = 4096;
constexpr uint64_t kProducerSeconds = 100;
constexpr uint64_t kProducerMessages = 100;

int64_t FirstFieldDeadline(Hash& hash) {
  int64_t first_ms = kNoDeadline;
  if (hash.key().metadata().member_deadline_ms == kNoDeadline) return first_ms;
  hash.ForEachWithDeadline([&](const MemberEntry&, int64_t ms) { first_ms = EarlierDeadline(first_ms, ms); });
  return first_ms;
}

constexpr Form kStreamOfRedis70{Type::kStreamWithHistory, 10};

Form OldestFormOf(const Stream& stream) {
  bool has_consumers = false;
  for (const ConsumerGroup& group : stream.Groups()) {
    if (group.PendingCountOf(std::nullopt) > 0) return {Type::kStreamWithReturns, kVersionOfRedis88};
    has_consumers |= group.consumer_count() > 0;
  }
  if (has_consumers) return {Type::kStreamWithActivity, kFirstVersionWithActivity};
  const StreamHistory& history = stream.history();
  const bool has_past = history.entries_added != stream.size() || history.max_deleted_id != StreamId{};
  return has_past || stream.group_count() > 0 ? kStreamOfRedis70 : Form{Type::kStream, 9};
}

bool HasDisputedString(const Stream& stream) {
  bool found = false;
  stream.ForEach({}, [&](const StreamEntry& entry) {
    if (entry.fields.size() < ListpackWriter::kShortestDisputed) return true;
    for (ByteReader reader(entry.fields); !reader.empty();) {
      const MemberEntry pair = ReadPackedMember(reader);
      found |= ListpackWriter::IsDisputed(pair.member.size()) || ListpackWriter::IsDisputed(pair.value.size());
    }
    return !found;
  });
  return found;
}

// Gathers entries into one of Redis's nodes, whose id and fields are those of the first.
class Node {
 public:
  bool empty() const { return count_ == 0; }
  bool full() const { return count_ >= kNodeEntries || entries_.bytes() >= kNodeBytes; }

  void Add(const StreamEntry& entry) {
    std::vector<MemberEntry> pairs;
    for (ByteReader reader(entry.fields); !reader.empty();) pairs.push_back(ReadPackedMember(reader));
    if (count_++ == 0) {
      id_ = entry.id;
      for (const MemberEntry& pair : pairs) fields_.emplace_back(pair.member);
    }
    const bool shares_fields = std::ranges::equal(pairs, fields_, {}, &MemberEntry::member);
    entries_.Add(shares_fields ? kEntryHasNodesFields : 0);
    entries_.Add(static_cast<int64_t>(entry.id.ms - id_.ms));
    entries_.Add(static_cast<int64_t>(entry.id.sequence - id_.sequence));
    if (!shares_fields) entries_.Add(std::ssize(pairs));
    for (const MemberEntry& pair : pairs) {
      if (!shares_fields) entries_.Add(pair.member);
      entries_.Add(pair.value);
    }
    entries_.Add(3 + (shares_fields ? std::ssize(pairs) : 1 + 2 * std::ssize(pairs)));
  }

  void WriteTo(Output& out) const {
    constexpr int64_t kZero = 0;
    ListpackWriter node;
    for (const int64_t number : {count_, kZero, int64_t{std::ssize(fields_)}}) node.Add(number);
    for (const std::string& field : fields_) node.Add(field);
    node.Add(kZero);
    node.Add(entries_);
    out.String(EncodeRawId(id_));
    out.String(node.Finish());
  }

 private:
  StreamId id_;
  std::vector<std::string> fields_;
  int64_t count_ = 0;
  ListpackWriter entries_;
};

void ForEachNode(const Stream& stream, absl::FunctionRef<void(const Node&)> visit) {
  Node node;
  stream.ForEach({}, [&](const StreamEntry& entry) {
    node.Add(entry);
    if (node.full()) visit(std::exchange(node, {}));
    return true;
  });
  if (!node.empty()) visit(node);
}

void DumpGroup(const ConsumerGroup& group, Type type, Output& out) {
  const auto write_id = [&](const PendingEntry& entry) {
    out.Bytes(EncodeRawId(entry.id));
    return true;
  };
  out.String(group.name());
  out.Id(group.position().last_delivered_id);
  out.Length(group.position().entries_read.value_or(kEntriesReadUnknown));
  out.Length(group.pending_count());
  group.ForEachPending({}, [&](const PendingEntry& entry) {
    write_id(entry);
    out.Fixed(entry.delivered_ms, 8);
    out.Length(entry.deliveries);
    return true;
  });
  out.Length(group.consumer_count());
  group.ForEachConsumer([&](std::string_view name, const Consumer& consumer) {
    out.String(name);
    out.Fixed(consumer.seen_ms, 8);
    if (type >= Type::kStreamWithActivity) out.Fixed(consumer.active_ms, 8);
    out.Length(group.PendingCountOf(name));
    group.ForEachPendingOf(name, {}, write_id);
  });
  if (type < Type::kStreamWithReturns) return;
  out.Length(group.PendingCountOf(std::nullopt));
  group.ForEachPendingByAge([&](const PendingEntry& entry) { return !entry.owner && write_id(entry); });
}

// Throws LimitExceeded.
std::string PayloadOf(const Key& key, Form form) {
  const uint64_t limit = key.txn().limits().memory.one_value();
  std::string body;
  Output out([&](std::string_view piece) {
    body += piece;
    CheckValueSize(body.size(), limit);
  });
  out.U8(form.type);
  DumpValue(key, form.type, out);
  out.Flush();
  return SealPayload(std::move(body), form.version);
}

}  // namespace

std::optional<Form> FormOfHash(Key& key) {
  Hash hash(key);
  key = hash.key();
  if (hash.size() == 0) return std::nullopt;
  return FirstFieldDeadline(hash) == kNoDeadline ? Form{Type::kHash}
                                                 : Form{Type::kHashWithDeadlines, kFirstVersionWithFieldDeadlines};
}

std::optional<Form> FormOfStream(Key& key) {
  const Stream stream(key);
  Form form = OldestFormOf(stream);
  if (HasDisputedString(stream)) form.version = kVersionOfRedis88;  // An older Redis then refuses it, unread.
  return form;
}

void DumpString(const Key& key, Type /*type*/, Output& out) {
  const String string(key);
  out.Length(string.size());
  std::string piece;
  for (uint64_t offset = 0; offset < string.size(); offset += piece.size()) {
    piece.resize(std::min(string.size() - offset, ChunkLayout::kWideBytes));
    string.Read(offset, piece);
    out.Bytes(piece);
  }
}

void DumpList(const Key& key, Type /*type*/, Output& out) {
  const List list(key);
  out.Length(list.size());
  list.ForEach(list.all(), End::kFront, [&](std::string_view element) { out.String(element); });
}

void DumpSet(const Key& key, Type /*type*/, Output& out) {
  const Set set(key);
  out.Length(set.size());
  set.ForEach([&](std::string_view member) { out.String(member); });
}

void DumpSortedSet(const Key& key, Type /*type*/, Output& out) {
  const SortedSet set(key);
  out.Length(set.size());
  set.ForEach(set.all(), End::kFront, [&](const ScoredMember& entry) {
    out.String(entry.member);
    if (std::isinf(entry.score)) return out.U8(entry.score > 0 ? kScoreIsInfinite : kScoreIsMinusInfinite);
    const std::string text = FormatDouble(entry.score);
    out.U8(text.size());
    out.Bytes(text);
  });
}

void DumpHash(const Key& key, Type type, Output& out) {
  Hash hash(key);
  const bool has_deadlines = type == Type::kHashWithDeadlines;
  const int64_t first_ms = has_deadlines ? std::min(FirstFieldDeadline(hash), kLatestFieldDeadlineMs) : kNoDeadline;
  if (has_deadlines) out.Fixed(first_ms, 8);
  out.Length(hash.size());
  hash.ForEachWithDeadline([&](const MemberEntry& entry, int64_t deadline_ms) {
    if (has_deadlines)
      out.Length(deadline_ms == kNoDeadline ? 0 : std::min(deadline_ms, kLatestFieldDeadlineMs) - first_ms + 1);
    out.String(entry.member);
    out.String(entry.value);
  });
}

void DumpHashForValkey(const Key& key, Output& out) {
  const Hash hash(key);
  out.Length(hash.size());
  hash.ForEachWithDeadline([&](const MemberEntry& entry, int64_t deadline_ms) {
    out.String(entry.member);
    out.String(entry.value);
    out.Fixed(deadline_ms == kNoDeadline ? -1 : deadline_ms, 8);
  });
}

void DumpStream(const Key& key, Type type, Output& out) {
  const Stream stream(key);
  uint64_t nodes = 0;
  ForEachNode(stream, [&](const Node&) { ++nodes; });
  out.Length(nodes);
  ForEachNode(stream, [&](const Node& node) { node.WriteTo(out); });
  out.Length(stream.size());
  out.Id(stream.history().last_id);
  if (type >= Type::kStreamWithHistory) {
    out.Id(stream.FirstId());
    out.Id(stream.history().max_deleted_id);
    out.Length(stream.history().entries_added);
  }
  out.Length(stream.group_count());
  for (const ConsumerGroup& group : stream.Groups()) DumpGroup(group, type, out);
  if (type < Type::kStreamWithProducers) return;
  constexpr uint64_t kNoProducers[] = {kProducerSeconds, kProducerMessages, 0, 0, 0};
  for (const uint64_t number : kNoProducers) out.Length(number);
}

std::optional<Form> ChooseForm(Key& key) {
  if (!key.exists()) return std::nullopt;
  return RowOf(key.metadata().type).choose_form(key);
}

Form WithoutActivity(Form form) { return form.version == kFirstVersionWithActivity ? kStreamOfRedis70 : form; }

void DumpValue(const Key& key, Type type, Output& out) { RowOf(key.metadata().type).dump(key, type, out); }

std::optional<std::string> DumpPayload(Key& key) {
  const std::optional<Form> form = ChooseForm(key);
  return form ? std::optional(PayloadOf(key, *form)) : std::nullopt;
}

// Redis and Valkey have no form for field deadlines in common, so those follow as commands.
void DescribeValue(Key& key) try {
  if (!key.txn().rewriting()) return;
  CommandNotes& notes = key.txn().commands();
  const bool is_filter = IsFilter(key.metadata().type);
  if (is_filter) notes.Add(Caveat::kFilter);
  const std::optional<Form> chosen = is_filter ? std::nullopt : ChooseForm(key);
  if (!chosen) return key.Describe("DEL");

  const bool has_field_deadlines = chosen->type == Type::kHashWithDeadlines;
  const Form form = has_field_deadlines ? Form{Type::kHash} : WithoutActivity(*chosen);
  if (form.version == kVersionOfRedis88) notes.Add(Caveat::kRedis88);
  if (form.type == Type::kModule) notes.Add(Caveat::kModule);
  key.Describe("RESTORE", key.metadata().deadline_ms, PayloadOf(key, form), "REPLACE", "ABSTTL");
  if (!has_field_deadlines) return;
  const Hash hash(key);
  hash.ForEachWithDeadline([&](const MemberEntry& entry, int64_t deadline_ms) {
    if (deadline_ms != kNoDeadline) hash.DescribeDeadline({&entry.member, 1}, deadline_ms);
  });
} catch (const LimitExceeded&) {
  key.txn().commands().GiveUp();
}

}  // namespace scoria::rdb
