#include "storage/values/load.h"

#include "encoding/rdb/collections.h"
#include "encoding/rdb/module.h"
#include "storage/types/hash.h"
#include "storage/types/list.h"
#include "storage/types/set.h"
#include "storage/types/sorted_set_builder.h"
#include "storage/types/stream.h"
#include "storage/types/string.h"
#include "storage/values/filters.h"
#include "storage/values/json.h"
#include "storage/values/type_table.h"

namespace scoria::rdb {
namespace {

constexpr const char* kRepeated = "a member is there twice";

// A time or a count, which commands add to and subtract from.
int64_t InRange(uint64_t number) {
  Require(number <= INT64_MAX, "a stream has a time or a count that is out of range");
  return static_cast<int64_t>(number);
}

StreamHistory ReadHistory(Input& in, Type type, const Stream& stream) {
  Require(in.Length() == stream.size(), "a stream has the wrong length");
  StreamHistory history{.last_id = in.Id(), .entries_added = stream.size()};
  Require(history.last_id >= stream.TopId(), "a stream has an entry beyond its last id");
  if (type < Type::kStreamWithHistory) return history;
  in.Id();  // Of the first entry.
  history.max_deleted_id = in.Id();
  history.entries_added = InRange(in.Length());
  return history;
}

GroupPosition ReadPosition(Input& in, Type type, const Stream& stream) {
  GroupPosition position{.last_delivered_id = in.Id()};
  if (type < Type::kStreamWithHistory) {
    if (const auto lag = stream.Lag(position)) position.entries_read = stream.history().entries_added - *lag;
  } else if (const uint64_t entries_read = in.Length(); entries_read != kEntriesReadUnknown) {
    position.entries_read = InRange(entries_read);
  }
  return position;
}

// Reads a list of ids, and gives those pending entries to `owner`. Returns how many.
uint64_t AssignPending(Input& in, ConsumerGroup& group, ConsumerGroup::Owner owner) {
  const uint64_t count = in.Length();
  for (uint64_t i = 0; i < count; ++i) {
    std::optional<PendingEntry> entry = group.FindPending(DecodeRawId(in.Bytes(kRawIdBytes)));
    if (!entry || entry->owner) throw CorruptData("a consumer has an entry that is not pending, or is another's");
    entry->owner = owner;
    group.PutPending(*entry);
  }
  return count;
}

void LoadGroup(Input& in, Type type, Stream& stream) {
  const std::string name = in.String();
  Require(!stream.FindGroup(name), "a group is there twice");
  ConsumerGroup group = stream.CreateGroup(name, ReadPosition(in, type, stream));
  const uint64_t pending = in.Length();
  for (uint64_t i = 0; i < pending; ++i) {
    group.PutPending({.id = DecodeRawId(in.Bytes(kRawIdBytes)),
                      .delivered_ms = InRange(in.Fixed(8)),
                      .deliveries = InRange(in.Length())});
  }
  uint64_t assigned = 0;
  for (uint64_t left = in.Length(); left > 0; --left) {
    const std::string consumer = in.String();
    Require(!group.FindConsumer(consumer), "a consumer is there twice");
    const int64_t seen_ms = InRange(in.Fixed(8));
    const int64_t active_ms = type < Type::kStreamWithActivity ? seen_ms : InRange(in.Fixed(8) + 1) - 1;
    group.PutConsumer(consumer, {seen_ms, active_ms});
    assigned += AssignPending(in, group, consumer);
  }
  if (type >= Type::kStreamWithReturns) assigned += AssignPending(in, group, std::nullopt);
  Require(assigned == pending && group.pending_count() == pending, "a group's pending entries do not add up");
  group.Save();
}

// What XADD's idempotency options remember. Scoria lacks them.
void SkipProducers(Input& in) {
  in.Length();  // For how long.
  in.Length();  // How many.
  for (uint64_t producers = in.Length(); producers > 0; --producers) {
    in.String();
    for (uint64_t messages = in.Length(); messages > 0; --messages) {
      in.String();
      in.Id();
    }
  }
  in.Length();  // Messages added.
  in.Length();  // Duplicates refused.
}

}  // namespace

Key LoadString(Transaction& txn, Input& in, Type /*type*/) {
  String string(Key::Scratch(txn));
  in.StringInPieces([&](std::string_view piece) { string.exists() ? string.Extend(piece) : string.Set(piece); });
  return string.key();
}

Key LoadList(Transaction& txn, Input& in, Type type) {
  List list(Key::Scratch(txn));
  ReadElements(in, type, [&](std::string_view element) { list.Push(End::kBack, element); });
  return list.key();
}

Key LoadSet(Transaction& txn, Input& in, Type type) {
  Set set(Key::Scratch(txn));
  ReadElements(in, type, [&](std::string_view member) { Require(set.Add(member), kRepeated); });
  return set.key();
}

Key LoadSortedSet(Transaction& txn, Input& in, Type type) {
  ScoresByMember scores(txn);
  ReadScoredMembers(in, type, [&](std::string_view member, double score) { scores.Add({member, score}); });
  SortedSetBuilder members(txn);
  scores.AddAllTo(members, [](double, double) -> double { throw CorruptData(kRepeated); });
  const bool was_packed = type == Type::kSortedSetZiplist || type == Type::kSortedSetListpack;
  return members.Build(was_packed ? NegativeZero::kKept : NegativeZero::kDropped);
}

Key LoadHash(Transaction& txn, Input& in, Type type) {
  Hash hash(Key::Scratch(txn));
  ReadFields(in, type, [&](std::string_view field, std::string_view value, int64_t deadline_ms) {
    Require(HasPassed(deadline_ms, txn.expiry_clock_ms()) || hash.Set(field, value, deadline_ms), kRepeated);
  });
  return hash.key();
}

Key LoadStream(Transaction& txn, Input& in, Type type) {
  Stream stream(Key::Scratch(txn));
  stream.Create();
  ReadStreamEntries(in, [&](StreamId id, std::span<const std::string> words) {
    Require(id > stream.history().last_id, "a stream is out of order");
    stream.Append(id, std::vector<std::string_view>(words.begin(), words.end()));
  });
  stream.SetHistory(ReadHistory(in, type, stream));
  for (uint64_t left = in.Length(); left > 0; --left) LoadGroup(in, type, stream);
  if (type >= Type::kStreamWithProducers) SkipProducers(in);
  return stream.key();
}

Key LoadModuleValue(Transaction& txn, Input& in, Type /*type*/) {
  const uint64_t module = in.Length();
  return ModuleName(module) == kJsonModuleName ? LoadJson(txn, in, module) : LoadFilter(txn, in, module);
}

Key LoadValue(Transaction& txn, Input& in, Type type) {
  return type == Type::kModule ? LoadModuleValue(txn, in, type) : RowOf(ValueTypeOf(type)).load(txn, in, type);
}

}  // namespace scoria::rdb
