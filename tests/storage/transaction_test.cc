#include <map>
#include <random>

#include "base/errors.h"
#include "storage/engine/engine.h"
#include "storage/engine/row_cursor.h"
#include "storage/maintenance/reclaimer.h"
#include "storage/types/hash.h"
#include "storage/types/string.h"
#include "tests/support/faulty_files.h"
#include "tests/support/store_test.h"

namespace scoria {
namespace {

using Model = std::map<std::string, std::string>;

Model RowsSeenBy(Transaction& txn) {
  Model rows;
  for (RowCursor row(txn, RowsOf(Family::kListItems)); row.valid(); row.Next()) rows.emplace(row.key(), row.value());
  return rows;
}

class TransactionTest : public StoreTest {
 protected:
  TransactionTest() {
    options_.environment.files = files_.env();
    options_.environment.on_log_failure = [](const std::string& /*reason*/) {};
    Reopen();
  }
  ~TransactionTest() override { store_.reset(); }

  void Set(std::string_view name, std::string_view value) {
    Transact([&](Transaction& txn) {
      Key key(txn, 0, name);
      String::Assign(key, value, kNoDeadline);
    });
  }

  std::string Get(std::string_view name) {
    std::string value;
    Transact([&](Transaction& txn) { value = String(Key(txn, 0, name)).Bytes(); });
    return value;
  }

  void FillHash(Transaction& txn, std::string_view name, int fields, size_t value_bytes = 10) {
    Hash hash(Key(txn, 0, name));
    for (int i = 0; i < fields; ++i) hash.Set(std::to_string(i), std::string(value_bytes, 'v'));
  }

  void CutPowerAndReopen() {
    files_.CutPower();
    store_.reset();
    files_.LoseUnsyncedBytes();
    Reopen();
  }

  Reclaimer NewReclaimer() { return Reclaimer(store_->engine()); }

  int64_t Records(SystemTag tag) { return RowsIn(RowsStartingWith(SystemRowKey(tag))); }

  FaultyFiles files_;
};

TEST_F(TransactionTest, ReadsAndRangesAgreeWithAModelThroughRollbacksAndRestarts) {
  std::mt19937 random(1);
  const auto any_key = [&] { return NumberedRowKey(Family::kListItems, 9, random() % 40); };
  Model committed;
  for (int round = 0; round < 300; ++round) {
    Transact([&](Transaction& txn) {
      txn.RequireLock("owner");
      Model current = committed;
      Model saved = committed;
      for (int step = random() % 30; step > 0; --step) {
        const std::string key = any_key();
        switch (random() % 8) {
          case 0: txn.Savepoint(), saved = current; break;
          case 1: txn.RollBackToSavepoint(), current = saved; break;
          case 2: ASSERT_EQ(RowsSeenBy(txn), current); break;
          case 3: ASSERT_EQ(txn.Get(key).value(), current.contains(key) ? current[key] : ""); break;
          case 4: txn.Delete(key), current.erase(key); break;
          default: txn.Put(key, current[key] = std::to_string(random()));
        }
      }
      committed = current;
    });
    if (round % 100 == 50) Reopen();
  }
}

TEST_F(TransactionTest, NetworkThreadRestartsRatherThanReadTheDisk) {
  Set("cold", "value");
  Reopen();
  const uint64_t reads = files_.table_reads();
  Transaction txn(*store_, limits_, Thread::kNetwork);
  txn.Begin();
  EXPECT_THROW(Key(txn, 0, "cold"), Restart);
  EXPECT_EQ(txn.restart_reason(), RestartReason::kNeedsDisk);
  EXPECT_EQ(files_.table_reads(), reads);
}

TEST_F(TransactionTest, BusyUndeclaredKeyJoinsTheLockSet) {
  Transaction holder(*store_, limits_, Thread::kWorker);
  holder.Begin();
  holder.RequireLock("taken");
  LockClaim claim(store_->locks());
  Transaction txn(*store_, limits_, Thread::kWorker);
  txn.Begin(claim);
  EXPECT_THROW(Key(txn, 0, "taken"), Restart);
  EXPECT_EQ(std::ranges::count(claim.locks(), LockOf("taken")), 1);
}

TEST_F(TransactionTest, ReaderDependsOnTheGroupOfAWriteThatIsNotYetLogged) {
  files_.HoldLogWrites(true);
  Set("key", "new");
  Transact([&](Transaction& txn) {
    EXPECT_EQ(String(Key(txn, 0, "key")).Bytes(), "new");
    EXPECT_GT(txn.depends_on(), store_->log().logged());
  });
  files_.HoldLogWrites(false);
}

TEST_F(TransactionTest, PowerCutUnderAlwaysLosesNothingThatWasLogged) {
  store_->Tune({.sync = SyncPolicy::kAlways});
  for (int i = 0; i < 50; ++i) Set(std::to_string(i), "v");
  store_->log().WaitUntilLogged(store_->log().committed());
  CutPowerAndReopen();
  EXPECT_EQ(store_->engine().catalog.Counts(0).keys, 50);
  EXPECT_EQ(Get("49"), "v");
}

TEST_F(TransactionTest, PowerCutLeavesCountsThatMatchTheRows) {
  store_->Tune({.sync = SyncPolicy::kNever});
  Set("synced", "v");
  store_->log().Sync();
  Set("unsynced", "v");
  ApplyAll();
  CutPowerAndReopen();
  EXPECT_EQ(Get("unsynced"), "");
  EXPECT_EQ(store_->engine().catalog.Counts(0).keys, 1);
  EXPECT_EQ(RowsIn(RowsOf(Family::kMetadata)), 1);
}

TEST_F(TransactionTest, CompactionSparesRowsWhoseDeathCouldStillBeUndone) {
  store_->Tune({.sync = SyncPolicy::kNever});
  Transact([&](Transaction& txn) { FillHash(txn, "hash", 500); });
  Transact([](Transaction& txn) { Key(txn, 0, "hash").Delete(); });
  ApplyAll();
  store_->engine().disk.Compact(RowsOf(Family::kHashFields));
  EXPECT_EQ(RowsIn(RowsOf(Family::kHashFields)), 500);

  NewReclaimer().ReclaimAll();
  EXPECT_EQ(RowsIn(RowsOf(Family::kHashFields)), 0);
  EXPECT_EQ(Records(SystemTag::kDeadObject), 0);
}

TEST_F(TransactionTest, HugeValueGoesToDiskAsItIsBuilt) {
  limits_.memory.total = 32 << 20;
  Transact([&](Transaction& txn) { FillHash(txn, "hash", 2000, 10'000); });
  Reopen();
  EXPECT_EQ(RowsIn(RowsOf(Family::kHashFields)), 2000);
  EXPECT_EQ(Records(SystemTag::kBuilding) + Records(SystemTag::kDeadObject), 0);
  EXPECT_THROW(Transact([&](Transaction& txn) { FillHash(txn, "hash", 2000, 10'001); }), StorageError);
}

TEST_F(TransactionTest, RowsThatGoAheadBypassTheHotTierAndAreStillReadBack) {
  const auto row_key = [](ObjectId object, int number) { return NumberedRowKey(Family::kListItems, object, number); };
  ObjectId object = 0;
  Transact([&](Transaction& txn) {
    object = txn.NewObject();
    txn.NoteObjectNamed(object);
    EXPECT_FALSE(txn.Get(row_key(object, 0)).exists());  // The hot tier now holds that, and must not go on to.
    for (const char fill : {'a', 'b'}) {
      for (int i = 0; i < 1000; ++i) txn.Put(row_key(object, i), std::string(10'000, fill));
      for (const int i : {0, 800}) EXPECT_EQ(txn.Get(row_key(object, i)).value(), std::string(10'000, fill));
    }
    for (int i = 0; i < 1000; ++i) txn.Put(row_key(object, i), std::string(10'000, 'c'));
  });
  EXPECT_LT(store_->caches().hot_tier_bytes, 3 << 20);
  Transact([&](Transaction& txn) {
    for (int i = 999; i >= 0; --i) ASSERT_EQ(txn.Get(row_key(object, i)).value(), std::string(10'000, 'c')) << i;
  });
}

TEST_F(TransactionTest, ValueThatWasNeverNamedBecomesGarbage) {
  for (const bool crash : {false, true}) {
    {
      Transaction txn(*store_, limits_, Thread::kWorker);
      txn.Begin();
      FillHash(txn, "hash", 500, 10'000);
      store_->log().Sync();
      if (crash) files_.CutPower();
    }
    if (crash) CutPowerAndReopen();
    EXPECT_GT(RowsIn(RowsOf(Family::kHashFields)), 0);
    NewReclaimer().ReclaimAll();
    EXPECT_EQ(RowsIn(RowsOf(Family::kHashFields)), 0);
    EXPECT_EQ(store_->engine().catalog.Counts(0).keys, 0);
  }
}

TEST_F(TransactionTest, IdleReclaimerCompactsAFlushedDatabaseByItself) {
  std::mt19937 random(1);
  std::string noise(1000, '\0');
  for (int i = 0; i < 2000; ++i) {
    for (char& c : noise) c = static_cast<char>(random());
    Set(std::to_string(i), noise);
    Transact([&](Transaction& txn) { Hash(Key(txn, 0, "hash")).Set(std::to_string(i), noise); });
  }
  Reopen();
  {
    Transaction txn(*store_, limits_, Thread::kWorker);
    txn.Begin(LockSet::Gate());
    txn.Flush(0);
    txn.Commit();
  }
  Reclaimer reclaimer = NewReclaimer();
  for (int step = 0; step < 4; ++step) reclaimer.Step();
  EXPECT_EQ(RowsIn(RowsOf(Family::kMetadata)) + RowsIn(RowsOf(Family::kHashFields)), 0);
  EXPECT_EQ(Records(SystemTag::kDeadKeyspace) + Records(SystemTag::kDeadObject) + Records(SystemTag::kObject), 0);
}

TEST_F(TransactionTest, NewerFormatIsRefusedByName) {
  store_->engine().committer.Commit({{Row(SystemRowKey(SystemTag::kFormat), FormatRow{.version = 3}.Encode())}});
  try {
    Reopen();
    FAIL() << "it opened";
  } catch (const StorageError& error) {
    EXPECT_TRUE(
        std::string_view(error.what()).ends_with("it holds format 3, and this release reads only up to format 2"));
  }
}

}  // namespace
}  // namespace scoria
