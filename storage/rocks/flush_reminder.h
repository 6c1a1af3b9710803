#pragma once

#include <thread>

namespace scoria {

class Database;

// Whoever makes a call that waits for a flush (Flush, CompactRange or a checkpoint) keeps one of these meanwhile. The
// request can be used up by a flush that was queued before it, which leaves the newest list behind; the call would then
// wait until further writes filled more lists, and on an idle server for ever. So this asks again, ever more seldom.
class FlushReminder {
 public:
  explicit FlushReminder(Database& database);

 private:
  std::jthread thread_;
};

}  // namespace scoria
