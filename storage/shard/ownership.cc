#include "storage/shard/ownership.h"

#include "storage/engine/engine.h"
#include "storage/engine/key.h"
#include "storage/engine/store.h"
#include "storage/values/type_table.h"

namespace scoria {
namespace {

constexpr size_t kKeysPerPage = 4096;
constexpr size_t kNameBytesPerPage = 256 << 10;

// Visits the rows of database 0, strays and due keys included. Returns where to go on.
std::optional<std::string> VisitPage(Engine& engine, const std::string& from,
                                     absl::FunctionRef<void(std::string_view key, std::string_view stored)> visit) {
  engine.committer.WaitUntilAllApplied();
  RowRange range = RowsStartingWith(MetadataRowKey(engine.catalog.keyspace(0), {}));
  range.begin += from;
  DiskCursor row = engine.disk.Scan(range);
  for (size_t seen = 0, bytes = 0; row.valid() && seen < kKeysPerPage && bytes < kNameBytesPerPage;
       row.Next(), ++seen) {
    bytes += row.key().size();
    visit(KeyInMetadataRow(row.key()), row.value());
  }
  return row.valid() ? std::optional<std::string>(KeyInMetadataRow(row.key())) : std::nullopt;
}

}  // namespace

void OwnSlots(Transaction& gate, const SlotSet& slots) {
  const SlotsRow before = gate.store().slots();
  SlotsRow after{.owned = slots};
  KeyCounts change;
  const bool is_prepared =
      before.pending && before.pending->owned == slots && before.pending->keyspace == gate.keyspace(0);
  if (is_prepared) {
    change = before.pending->change;
    // Slots come in only once there are no other strays.
    after.has_strays = (before.owned & ~slots).any();
  } else {
    change = -gate.Counts(0);
    for (std::optional<std::string> from = ""; from;) {
      from = VisitPage(gate.store().engine(), *from, [&](std::string_view key, std::string_view stored) {
        if (slots[SlotOf(key)]) change += CountsOfKey(DecodeMetadata(stored));
        else after.has_strays = true;
      });
    }
  }
  gate.ChangeCounts(gate.keyspace(0), change);
  gate.SetSlots(after);
  gate.AddEffect({Effect::Kind::kSwapped, 0});  // To watchers and caches, keys have come or gone.
}

std::optional<std::string> DeleteStrays(Store& store, const std::string& from, Transact transact) {
  Engine& engine = store.engine();
  std::vector<std::string> strays;
  std::optional<std::string> next = VisitPage(engine, from, [&](std::string_view key, std::string_view /*stored*/) {
    if (engine.catalog.IsStray(key)) strays.emplace_back(key);
  });
  transact([&](Transaction& txn) {
    for (const std::string& name : strays) {
      if (Key key(txn, 0, name, Transaction::Use::kIgnored); key.is_stray()) key.Delete();
    }
  });
  return next;
}

void LeaveCluster(Store& store, const Limits& limits) {
  const auto transact = [&](absl::FunctionRef<void(Transaction&)> body) {
    Transaction gate(store, limits, Thread::kWorker);
    gate.Begin(LockSet::Gate());
    body(gate);
    gate.Commit();
  };
  for (std::optional<std::string> from = ""; from && store.slots().has_strays;)
    from = DeleteStrays(store, *from, transact);
  transact([](Transaction& gate) { gate.SetSlots({}); });
}

std::optional<std::string> WeighSlots(Store& store, const std::string& from, std::vector<uint64_t>& bytes_by_slot) {
  Engine& engine = store.engine();
  return VisitPage(engine, from, [&](std::string_view key, std::string_view stored) {
    if (engine.catalog.IsStray(key)) return;
    uint64_t& bytes = bytes_by_slot.at(SlotOf(key));
    bytes += key.size() + stored.size();
    const Metadata metadata = DecodeMetadata(stored);
    if (metadata.object == 0) return;
    for (const Family family : RowOf(metadata.type).families) {
      bytes += engine.disk.ApproximateBytes(RowsStartingWith(RowPrefix(family, metadata.object)));
    }
  });
}

}  // namespace scoria
