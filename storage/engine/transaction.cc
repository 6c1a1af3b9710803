#include "storage/engine/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "base/errors.h"
#include "base/hashing.h"
#include "base/memory_account.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

constexpr uint64_t kNetworkAllowance = 1000;  // Well under a millisecond.
constexpr uint64_t kBytesPerUnit = 2048;
constexpr uint64_t kUnitsPerStoredRow = 8;
constexpr size_t kSpillBytes = 2 << 20;
// This much is not charged to the client, since each thread runs only one transaction at a time.
constexpr size_t kUndrawnBytes = 64 << 10;

uint64_t UnitsFor(const Row& row) { return 1 + row.footprint() / kBytesPerUnit; }

}  // namespace

Transaction::Transaction(Store& store, const Limits& limits, Thread thread, uint32_t wanted_events)
    : store_(store),
      engine_(store.engine()),
      limits_(limits),
      thread_(thread),
      wanted_events_(wanted_events),
      allowance_(kNetworkAllowance),
      spill_at_bytes_(kSpillBytes) {}

Transaction::~Transaction() {
  for (const NewObjectState& object : new_objects_) {
    if (object.spilled) engine_.DiscardUnfinished(object.id);
  }
}

void Transaction::Begin(LockClaim& claim) {
  claim_ = &claim;
  now_us_ = store_.clock().NowUs();
  read_only_ = store_.is_replica();
  if (engine_.commands.recording()) commands_.Start(2 * limits_.memory.one_value());
}

void Transaction::Begin(LockSet locks) {
  LockClaim& claim = own_claim_.emplace(engine_.locks);
  claim.Want(std::move(locks));
  claim.Wait();
  Begin(claim);
}

void Transaction::RestartFor(RestartReason reason) {
  if (restart_reason_ == RestartReason::kNone) restart_reason_ = reason;
  throw Restart();
}

void Transaction::RequireWorker() {
  if (thread_ == Thread::kNetwork) RestartFor(RestartReason::kNeedsWorker);
}

void Transaction::RequireLock(LockId lock) {
  if (restart_reason_ != RestartReason::kNone) throw Restart();
  if (!claim_->holds(lock) && !claim_->TryAdd(lock)) RestartFor(RestartReason::kNeedsLock);
}

void Transaction::RequireGate() {
  if (!holds_gate()) RestartFor(RestartReason::kNeedsGate);
}

void Transaction::Savepoint() {
  DiscardUnnamedRows();
  writes_.Mark();
  savepoint_ = {.catalog_change = catalog_change_,
                .effects = effects_.size(),
                .new_objects = new_objects_.size(),
                .commands = commands_.outline()};
}

void Transaction::RollBackToSavepoint() {
  writes_.RollBack();
  catalog_change_ = savepoint_.catalog_change;
  commands_.RollBackTo(savepoint_.commands);
  // A key was missed even if the command then failed.
  const auto is_undone = [](const Effect& effect) { return !effect.is_miss(); };
  effects_.erase(std::remove_if(effects_.begin() + savepoint_.effects, effects_.end(), is_undone), effects_.end());
  for (size_t i = savepoint_.new_objects; i < new_objects_.size(); ++i) new_objects_[i].named = false;
}

void Transaction::ForgetSinceSavepoint() {
  effects_.resize(savepoint_.effects);
  RollBackToSavepoint();
  restart_reason_ = RestartReason::kNone;
  wanted_rows_.clear();
}

void Transaction::RollBackAll() {
  writes_.Clear();
  savepoint_ = {};
  RollBackToSavepoint();
  tally_.keys_expired = tally_.members_expired = 0;
}

void Transaction::Commit() {
  assert(restart_reason_ == RestartReason::kNone);
  if (read_only_) return DropWrites();
  if (copied_ != nullptr) return CommitCopiedRecords();
  DiscardUnnamedRows();
  for (NewObjectState& object : new_objects_) {
    if (!object.named || !object.spilled) continue;
    AwaitSpilledRows();  // Others may read them once the key is committed.
    object.spilled = false;
    writes_.Put(Row::Absent(SystemRowKey(SystemTag::kBuilding, object.id)));
  }
  if (!writes_.rows().empty() || !catalog_change_.keyspaces.empty()) {
    depends_on_ =
        engine_.Commit(writes_.rows(), now_s(), catalog_change_, claim_->locks(), effects_, commands_, moving_keys_);
  } else if (!commands_.empty() ||
             (engine_.journal.recording() && std::ranges::any_of(effects_, &Effect::travels_alone))) {
    // A message goes through the log only to reach the replicas. It promises nothing, so no reply waits for it. An
    // audit does: the history must show a flush that was acknowledged, and at a time before its reply.
    const GroupId group = engine_.Commit({}, now_s(), {}, {}, effects_, commands_);
    if (std::ranges::any_of(effects_, &Effect::is_audit)) DependOn(group);
    else engine_.committer.Expedite(group);
  }
}

void Transaction::CommitCopiedRecords() {
  std::vector<Row> rows;
  ResolveSplices(
      LatestInKeyOrder(copied_->rows), [this](std::string_view row_key) { return Get(row_key, Use::kIgnored); },
      [&](Row row) { rows.push_back(std::move(row)); });
  depends_on_ = engine_.Commit(*copied_, rows, now_s());
  effects_.assign(std::move_iterator(copied_->effects.begin()), std::move_iterator(copied_->effects.end()));
}

void Transaction::DropWrites() {
  const auto tells_of_write = [](const Effect& effect) {
    return effect.kind != Effect::Kind::kKeyRead && !effect.is_message() && !effect.is_miss();
  };
  effects_.erase(std::remove_if(effects_.begin(), effects_.end(), tells_of_write), effects_.end());
  tally_.keys_expired = tally_.members_expired = 0;
}

// A row stays in the hot tier until its group is applied, so one that comes from elsewhere is in the log already. The
// reply thus waits for exactly the writes that it shows (invariant I2), and for no stranger's (I13).
Row Transaction::Get(std::string_view row_key, Use use) {
  const HashedKey key = HashedKey::Of(row_key);
  if (const Row* const written = writes_.Find(key)) {
    Charge(1);
    return *written;
  }
  const uint32_t used_at_s = use == Use::kCounts ? now_s() : 0;
  if (std::optional<HotTier::Found> found = engine_.hot_tier.Find(key, used_at_s)) {
    ++(found->was_offered ? tally_.hot_misses : tally_.hot_hits);
    DependOn(found->row.group());
    Charge(UnitsFor(found->row));
    return std::move(found->row);
  }
  std::optional<Row> row = ReadStored(row_key);
  if (!row) RestartFor(RestartReason::kNeedsDisk);
  ++tally_.hot_misses;
  engine_.hot_tier.Insert(*row, used_at_s);
  Charge(UnitsFor(*row));
  return std::move(*row);
}

void Transaction::Expect(std::vector<std::string> row_keys) {
  if (thread_ == Thread::kWorker) {
    AwaitSpilledRows();
    tally_.cold_reads += engine_.Fetch(std::move(row_keys));
    return;
  }
  const GroupId applied = engine_.committer.applied();
  for (const std::string& row_key : row_keys) {
    if (engine_.IsHot(row_key)) continue;
    if (std::optional<Row> row = ReadStored(row_key)) engine_.hot_tier.Offer(std::move(*row), applied);
  }
  if (!wanted_rows_.empty()) RestartFor(RestartReason::kNeedsDisk);
}

// Returns nothing, and notes the row as wanted, if this thread may not wait for it.
std::optional<Row> Transaction::ReadStored(std::string_view row_key) {
  Charge(kUnitsPerStoredRow);
  AwaitSpilledRows();
  const uint64_t file_reads = Disk::FileReadsOfThisThread();
  std::optional<Row> row = thread_ == Thread::kWorker ? engine_.disk.Get(row_key) : engine_.disk.GetIfCached(row_key);
  assert(!row || BelongsInHotTier(*row));
  if (row) tally_.cold_reads += Disk::FileReadsOfThisThread() != file_reads;
  else wanted_rows_.emplace_back(row_key);
  return row;
}

void Transaction::Put(Row row) {
  Charge(UnitsFor(row));
  ++changes_;
  writes_.Put(std::move(row));
  if (writes_.bytes() > spill_at_bytes_) Spill();
  CheckSize();
}

void Transaction::CheckSize() {
  const size_t bytes = writes_.bytes() + effect_bytes_;
  if (const uint64_t limit = limits_.memory.one_transaction(); bytes > limit) {
    throw StorageError(fmt::format("the transaction would be larger than the {} bytes that maxmemory allows", limit));
  }
  const size_t used_bytes = bytes + held_bytes_ + commands_.text().size();
  if (used_bytes > drawn_bytes_ + kUndrawnBytes && share_ != nullptr) Draw(used_bytes);
}

void Transaction::Hold(size_t bytes) {
  Charge(bytes / kBytesPerUnit);
  held_bytes_ += bytes;
  CheckSize();
}

void Transaction::Draw(size_t used_bytes) {
  const size_t more = used_bytes - drawn_bytes_;
  if (const uint64_t limit = limits_.memory.one_client(); share_->bytes() + more > limit) {
    if (commands_.active()) {  // No write fails for the sake of a replica.
      commands_.GiveUp();
      return CheckSize();
    }
    throw StorageError(fmt::format("the request would take more than the {} bytes that maxmemory allows", limit));
  }
  if (!share_->MayGrowBy(more) && may_restart_ && !holds_gate()) RestartFor(RestartReason::kNeedsMemory);
  share_->Set(share_->bytes() + more);
  const size_t step = limits_.memory.total / 64;
  if (std::exchange(drawn_bytes_, used_bytes) / step == used_bytes / step) return;
  if (thread_ == Thread::kWorker) share_->account().MakeRoom();
}

Row Transaction::SetLibraries(const LibrariesRow& libraries) {
  RequireGate();
  Row row(SystemRowKey(SystemTag::kLibraries), libraries.Encode());
  Put(row);
  return row;
}

ObjectId Transaction::NewObject() {
  Catalog& catalog = engine_.catalog;
  return new_objects_.emplace_back(NewObjectState{read_only_ ? catalog.NewLocalId() : catalog.NewId()}).id;
}

void Transaction::NoteObjectNamed(ObjectId object) {
  if (NewObjectState* const state = FindNewObject(object)) state->named = true;
}

// Only objects made since the savepoint count: rolling back forgets them whole, whatever has gone to disk.
Transaction::NewObjectState* Transaction::FindNewObject(ObjectId object) {
  const auto recent = std::span(new_objects_).subspan(savepoint_.new_objects);
  const auto found = std::ranges::lower_bound(recent, object, {}, &NewObjectState::id);
  return found != recent.end() && found->id == object ? &*found : nullptr;
}

Transaction::NewObjectState* Transaction::NewOwnerOf(const Row& row) {
  return HoldsObjects(FamilyOf(row.key())) ? FindNewObject(IdInPrefix(row.key())) : nullptr;
}

void Transaction::DiscardUnnamedRows() {
  if (std::ranges::all_of(std::span(new_objects_).subspan(savepoint_.new_objects), &NewObjectState::named)) return;
  writes_.Extract([this](const Row& row) {
    const NewObjectState* const owner = NewOwnerOf(row);
    return owner != nullptr && !owner->named;
  });
}

void Transaction::Spill() {
  RequireWorker();
  std::vector<Row> rows = writes_.Extract([this](const Row& row) { return NewOwnerOf(row) != nullptr; });
  spill_at_bytes_ = 2 * writes_.bytes() + kSpillBytes;
  if (rows.empty()) return;
  if (store_.headroom().room() == Room::kReserveSpent) throw OutOfSpace("the disk has no room for a large result");
  engine_.committer.WaitForRoom();
  for (size_t i = 0, count = rows.size(); i < count; ++i) {
    NewObjectState& owner = *NewOwnerOf(rows[i]);
    if (!std::exchange(owner.spilled, true)) rows.emplace_back(SystemRowKey(SystemTag::kBuilding, owner.id), "");
  }
  unapplied_spill_ = engine_.CommitUnseen(rows, now_s());
  ++spills_;
}

void Transaction::AwaitSpilledRows() {
  if (unapplied_spill_ != 0) engine_.committer.WaitUntilApplied(std::exchange(unapplied_spill_, 0));
}

DbIndex Transaction::databases() const { return engine_.catalog.databases(); }

KeyspaceId Transaction::keyspace(DbIndex db) {
  if (!catalog_change_.keyspaces.empty()) return catalog_change_.keyspaces[db];
  const KeyspaceId keyspace = engine_.catalog.keyspace(db);
  DependOn(engine_.catalog.remapped_in());
  return keyspace;
}

KeyCounts Transaction::Counts(DbIndex db) {
  // Without the gate, the database could change keyspace between two steps.
  KeyCounts counts = holds_gate() ? engine_.catalog.CountsOfKeyspace(keyspace(db)) : engine_.catalog.Counts(db);
  for (const auto& [id, delta] : catalog_change_.counts) {
    if (id == keyspace(db)) counts += delta;
  }
  DependOn(engine_.committer.committed());
  return counts;
}

std::vector<KeyspaceId>& Transaction::RemappedKeyspaces() {
  RequireGate();
  std::vector<KeyspaceId>& keyspaces = catalog_change_.keyspaces;
  while (keyspaces.size() < databases()) keyspaces.push_back(engine_.catalog.keyspace(keyspaces.size()));
  return keyspaces;
}

void Transaction::Flush(DbIndex db) {
  RequireGate();
  AddEffect({Effect::Kind::kFlushed, db});
  if (Counts(db).keys == 0) return;
  Put(SystemRowKey(SystemTag::kDeadKeyspace, keyspace(db)), {});
  RemappedKeyspaces()[db] = engine_.catalog.NewId();
}

void Transaction::Swap(DbIndex a, DbIndex b) {
  if (a == b) return;
  std::vector<KeyspaceId>& keyspaces = RemappedKeyspaces();
  std::swap(keyspaces[a], keyspaces[b]);
  ++changes_;
  for (const DbIndex db : {a, b}) AddEffect({Effect::Kind::kSwapped, db});
}

bool Transaction::IsStray(std::string_view key) const { return engine_.catalog.IsStray(key); }

void Transaction::NoteOpened(std::string_view key) {
  if (!engine_.slot_watch.Covers(key) || (!moving_keys_.empty() && moving_keys_.back() == key)) return;
  Reserve(sizeof(std::string) + key.size());
  moving_keys_.emplace_back(key);
}

void Transaction::SetSlots(const SlotsRow& slots) {
  RequireGate();
  Put(SystemRowKey(SystemTag::kSlots), slots.Encode());
  catalog_change_.slots = std::make_shared<SlotsRow>(slots);
  engine_.NoteExpiry(0);  // The sweeper has passed over the keys that were strays.
}

void Transaction::AddEffect(Effect effect) {
  Reserve(sizeof effect + effect.key.size() + effect.text.size());
  changes_ += effect.is_message();
  effects_.push_back(std::move(effect));
}

void Transaction::Notify(EventClass event_class, std::string_view event, DbIndex db, std::string_view key,
                         Subkeys subkeys) {
  if (!(wanted_events_ & event_class)) return;
  for (const std::string_view subkey : subkeys) Reserve(sizeof(std::string) + subkey.size());
  AddEffect({Effect::Kind::kKeyEvent, db, std::string(key), std::string(event), {subkeys.begin(), subkeys.end()}});
}

void Transaction::Reserve(size_t bytes) {
  effect_bytes_ += bytes;
  CheckSize();
}

uint64_t Transaction::HashOfMember(std::string_view member) const {
  return HashBytes(member, engine_.catalog.member_hash_seed());
}

}  // namespace scoria
