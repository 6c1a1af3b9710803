#include "storage/engine/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "base/errors.h"
#include "base/hashing.h"
#include "base/memory_account.h"
#include "storage/engine/store.h"
#include "storage/log/record.h"

namespace scoria {
namespace {

constexpr uint64_t kNetworkAllowance = 1000;  // Well under a millisecond.
constexpr uint64_t kBytesPerUnit = 1024;
constexpr size_t kSpillBytes = 2 << 20;
constexpr size_t kUndrawnBytes = 64 << 10;  // Which no more transactions take at once than there are threads.

uint64_t UnitsFor(const Row& row) { return 1 + row.footprint() / kBytesPerUnit; }

// Other rows are only ever scanned.
bool BelongsInHotTier(const Row& row) {
  const Family family = FamilyOf(row.key());
  return family == Family::kMetadata || HoldsObjects(family) || row.key() == SystemRowKey(SystemTag::kLibraries);
}

}  // namespace

Transaction::Transaction(Store& store, const Limits& limits, Thread thread, uint32_t wanted_events)
    : store_(store),
      limits_(limits),
      thread_(thread),
      wanted_events_(wanted_events),
      allowance_(kNetworkAllowance),
      spill_at_bytes_(kSpillBytes) {}

Transaction::~Transaction() {
  for (const NewObjectState& object : new_objects_) {
    if (object.spilled) store_.Bury(object.id);
  }
  for (const Stripe stripe : held_) store_.locks().Unlock(stripe);
}

std::optional<Stripe> Transaction::Begin(const LockSet& locks) {
  for (const Stripe stripe : locks) {
    if (thread_ == Thread::kWorker) store_.locks().Lock(stripe);
    else if (!store_.locks().TryLock(stripe)) return stripe;
    NoteLocked(stripe);
  }
  now_us_ = store_.clock().NowUs();
  read_only_ = store_.is_replica();
  return std::nullopt;
}

void Transaction::NoteLocked(Stripe stripe) {
  held_.Add(stripe);
  depends_on_ = std::max(depends_on_, store_.locks().last_group(stripe));
}

void Transaction::RestartFor(RestartReason reason) {
  if (restart_reason_ == RestartReason::kNone) restart_reason_ = reason;
  throw Restart();
}

void Transaction::RequireWorker() {
  if (thread_ == Thread::kNetwork) RestartFor(RestartReason::kNeedsWorker);
}

void Transaction::RequireLock(std::string_view key) {
  const Stripe stripe = StripeOf(key);
  if (held_.contains(stripe)) return;
  if (store_.locks().TryLock(stripe)) {
    NoteLocked(stripe);
    if (replay_ || read_only_ == store_.is_replica()) return;  // The role can change until the first lock is held.
  }
  wanted_stripe_ = stripe;
  RestartFor(RestartReason::kNeedsLock);
}

void Transaction::RequireGate() {
  if (held_.is_gate()) return;
  wants_gate_ = true;
  RestartFor(RestartReason::kNeedsWorker);
}

LockSet Transaction::locks() const {
  LockSet locks = wants_gate_ ? LockSet::Gate() : held_;
  if (wanted_stripe_) locks.Add(*wanted_stripe_);
  return locks;
}

void Transaction::Savepoint() {
  DiscardUnnamedRows();
  writes_.Mark();
  savepoint_ = {.catalog_change = catalog_change_, .effects = effects_.size(), .new_objects = new_objects_.size()};
}

void Transaction::RollBack() {
  writes_.RollBack();
  catalog_change_ = savepoint_.catalog_change;
  // A key was missed even if the command then failed.
  const auto is_undone = [](const Effect& effect) { return !effect.is_miss(); };
  effects_.erase(std::remove_if(effects_.begin() + savepoint_.effects, effects_.end(), is_undone), effects_.end());
  for (size_t i = savepoint_.new_objects; i < new_objects_.size(); ++i) new_objects_[i].named = false;
}

void Transaction::Retreat() {
  effects_.resize(savepoint_.effects);
  RollBack();
  restart_reason_ = RestartReason::kNone;
}

void Transaction::Abort() {
  writes_.Clear();
  savepoint_ = {};
  RollBack();
  tally_.keys_expired = tally_.members_expired = 0;
}

void Transaction::Commit() {
  assert(restart_reason_ == RestartReason::kNone);
  if (read_only_) return DropWrites();
  DiscardUnnamedRows();
  for (NewObjectState& object : new_objects_) {
    if (!object.named || !std::exchange(object.spilled, false)) continue;
    writes_.Put(Row::Absent(SystemRowKey(SystemTag::kBuilding, object.id)));
  }
  Committer& committer = store_.committer();
  const bool has_message = committer.recording() && std::ranges::any_of(effects_, &Effect::is_message);
  if (writes_.rows().empty() && catalog_change_.keyspaces.empty() && !has_message) return;
  Publish(writes_.rows(), committer.Commit(writes_.rows(), catalog_change_, held_, effects_));
  MarkStripes();
}

void Transaction::Commit(Records records) {
  Publish(records.rows, store_.committer().Commit(records));
  MarkStripes();
  effects_.assign(std::move_iterator(records.effects.begin()), std::move_iterator(records.effects.end()));
}

void Transaction::DropWrites() {
  const auto tells_of_write = [](const Effect& effect) {
    return effect.kind != Effect::Kind::kKeyRead && !effect.is_message() && !effect.is_miss();
  };
  effects_.erase(std::remove_if(effects_.begin(), effects_.end(), tells_of_write), effects_.end());
  tally_.keys_expired = tally_.members_expired = 0;
}

void Transaction::MarkStripes() {
  for (const Stripe stripe : held_) store_.locks().last_group(stripe) = depends_on_;
}

void Transaction::Publish(std::span<Row> rows, GroupId group) {
  depends_on_ = group;
  for (Row& row : rows) {
    if (BelongsInHotTier(row)) store_.hot_tier().Insert(std::move(row), now_s());
  }
}

Row Transaction::Get(std::string_view row_key, Use use) {
  const HashedKey key = HashedKey::Of(row_key);
  if (const Row* const written = writes_.Find(key)) {
    Charge(1);
    return *written;
  }
  const uint32_t used_at_s = use == Use::kCounts ? now_s() : 0;
  std::optional<Row> row = store_.hot_tier().Find(key, used_at_s);
  if (row) {
    ++tally_.hot_reads;
  } else {
    const uint64_t file_reads = Disk::FileReadsOfThisThread();
    row = thread_ == Thread::kWorker ? store_.disk().Get(row_key) : store_.disk().GetIfCached(row_key);
    if (!row) RestartFor(RestartReason::kNeedsDisk);
    ++(Disk::FileReadsOfThisThread() != file_reads ? tally_.cold_reads : tally_.cached_reads);
    assert(BelongsInHotTier(*row));
    store_.hot_tier().Insert(*row, used_at_s);
  }
  Charge(UnitsFor(*row));
  return std::move(*row);
}

void Transaction::Put(Row row) {
  Charge(UnitsFor(row));
  writes_.Put(std::move(row));
  if (writes_.bytes() > spill_at_bytes_) Spill();
  CheckSize();
}

void Transaction::CheckSize() {
  const size_t bytes = writes_.bytes() + effect_bytes_;
  if (const uint64_t limit = limits_.memory.one_transaction(); bytes > limit) {
    throw StorageError(fmt::format("the transaction would be larger than the {} bytes that maxmemory allows", limit));
  }
  if (bytes + held_bytes_ > drawn_bytes_ + kUndrawnBytes && share_ != nullptr) Draw(bytes + held_bytes_);
}

void Transaction::Hold(size_t bytes) {
  Charge(bytes / kBytesPerUnit);
  held_bytes_ += bytes;
  CheckSize();
}

void Transaction::Draw(size_t used_bytes) {
  const size_t more = used_bytes - drawn_bytes_;
  if (const uint64_t limit = limits_.memory.one_client(); share_->bytes() + more > limit) {
    throw StorageError(fmt::format("the request would take more than the {} bytes that maxmemory allows", limit));
  }
  if (!share_->MayGrowBy(more) && may_restart_ && !holds_gate()) RestartFor(RestartReason::kNeedsMemory);
  share_->Set(share_->bytes() + more);
  const size_t step = limits_.memory.total / 64;
  if (std::exchange(drawn_bytes_, used_bytes) / step == used_bytes / step) return;
  if (thread_ == Thread::kWorker) share_->account().MakeRoom();
}

ObjectId Transaction::NewObject() {
  Catalog& catalog = store_.catalog();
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
  if (store_.room() == Room::kReserveSpent) throw OutOfSpace("the disk has no room for a large result");
  store_.committer().WaitForRoom();
  for (size_t i = 0, count = rows.size(); i < count; ++i) {
    NewObjectState& owner = *NewOwnerOf(rows[i]);
    if (!std::exchange(owner.spilled, true)) rows.emplace_back(SystemRowKey(SystemTag::kBuilding, owner.id), "");
  }
  Publish(rows, store_.committer().Commit(rows));
  ++spills_;
}

DbIndex Transaction::databases() const { return store_.catalog().databases(); }

KeyspaceId Transaction::keyspace(DbIndex db) const {
  return catalog_change_.keyspaces.empty() ? store_.catalog().keyspace(db) : catalog_change_.keyspaces[db];
}

void Transaction::DependOnEverything() { depends_on_ = std::max(depends_on_, store_.committer().committed()); }

KeyCounts Transaction::Counts(DbIndex db) {
  // Without the gate, the database could change keyspace between two steps.
  KeyCounts counts =
      held_.is_gate() ? store_.committer().CountsOfKeyspace(keyspace(db)) : store_.committer().Counts(db);
  for (const auto& [id, delta] : catalog_change_.counts) {
    if (id == keyspace(db)) counts += delta;
  }
  DependOnEverything();
  return counts;
}

std::vector<KeyspaceId>& Transaction::RemappedKeyspaces() {
  RequireGate();
  std::vector<KeyspaceId>& keyspaces = catalog_change_.keyspaces;
  while (keyspaces.size() < databases()) keyspaces.push_back(store_.catalog().keyspace(keyspaces.size()));
  return keyspaces;
}

void Transaction::Flush(DbIndex db) {
  RequireGate();
  AddEffect({Effect::Kind::kFlushed, db});
  if (Counts(db).keys == 0) return;
  Put(SystemRowKey(SystemTag::kDeadKeyspace, keyspace(db)), {});
  RemappedKeyspaces()[db] = store_.catalog().NewId();
}

void Transaction::Swap(DbIndex a, DbIndex b) {
  if (a == b) return;
  std::vector<KeyspaceId>& keyspaces = RemappedKeyspaces();
  std::swap(keyspaces[a], keyspaces[b]);
  for (const DbIndex db : {a, b}) AddEffect({Effect::Kind::kSwapped, db});
}

void Transaction::AddEffect(Effect effect) {
  Reserve(sizeof effect + effect.key.size() + effect.text.size());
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
  return HashBytes(member, store_.catalog().member_hash_seed());
}

}  // namespace scoria
