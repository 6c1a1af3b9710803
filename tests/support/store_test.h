#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "storage/engine/engine.h"
#include "storage/engine/key.h"
#include "storage/engine/store.h"
#include "tests/support/fake_clock.h"
#include "tests/support/paths.h"

namespace scoria {

// A store with a fake clock, for tests of the storage layer.
class StoreTest : public testing::Test {
 protected:
  StoreTest() { Reopen(); }

  void Reopen() {
    store_.reset();
    store_ = std::make_unique<Store>(options_);
  }

  // Runs `body` as a worker would, and commits. No other thread runs, so keys are locked as they are opened.
  template <typename Body>
  void Transact(Body body) {
    Transaction txn(*store_, limits_, Thread::kWorker);
    txn.Begin();
    body(txn);
    txn.Commit();
  }

  void ApplyAll() { store_->log().WaitUntilAllApplied(); }

  int64_t RowsIn(const RowRange& range) {
    ApplyAll();
    int64_t rows = 0;
    for (DiskCursor row = store_->engine().disk.Scan(range); row.valid(); row.Next()) ++rows;
    return rows;
  }

  TempDirectory directory_;
  FakeClock clock_;
  Limits limits_;
  StoreOptions options_{.directory = directory_.path(), .environment = {.clock = &clock_}};
  std::unique_ptr<Store> store_;
};

}  // namespace scoria
