#include "tests/support/command_test.h"

#include <algorithm>

#include "server/app/background_jobs.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"

namespace scoria {

void CommandTest::Sweep() {
  CommitLog& committer = server().store().log();
  committer.WaitUntilApplied(committer.committed());
  while (server().jobs().SweepExpiredKeys()) {
  }
}

void CommandTest::Reopen(std::string_view flags) {
  client_.reset();
  server_.Reopen(flags);
  client_ = NewClient();
}

int64_t CommandTest::RowsIn(std::string_view family) {
  Store& store = server().store();
  store.log().WaitUntilAllApplied();
  const size_t index = std::ranges::find(kFamilyNames, family) - kFamilyNames.begin();
  int64_t rows = 0;
  for (DiskCursor row = store.engine().disk.Scan(RowsOf(kFamilies.at(index))); row.valid(); row.Next()) ++rows;
  return rows;
}

}  // namespace scoria
