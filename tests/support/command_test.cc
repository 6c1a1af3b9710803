#include "tests/support/command_test.h"

#include <algorithm>

#include "storage/engine/store.h"

namespace scoria {

void CommandTest::Sweep() {
  Committer& committer = server().store().committer();
  committer.WaitUntilApplied(committer.committed());
  while (server().SweepExpiredKeys()) {
  }
}

void CommandTest::Reopen(std::string_view flags) {
  client_.reset();
  server_.Reopen(flags);
  client_ = NewClient();
}

int64_t CommandTest::RowsIn(std::string_view family) {
  Store& store = server().store();
  store.committer().WaitUntilApplied(store.committer().committed());
  const size_t index = std::ranges::find(kFamilyNames, family) - kFamilyNames.begin();
  int64_t rows = 0;
  for (DiskCursor row = store.disk().Scan(RowsOf(kFamilies.at(index))); row.valid(); row.Next()) ++rows;
  return rows;
}

}  // namespace scoria
