#include "storage/rocks/flush_reminder.h"

#include "base/mutex.h"
#include "storage/rocks/database.h"

namespace scoria {

FlushReminder::FlushReminder(Database& database)
    : thread_([&database](const std::stop_token& stop) {
        for (std::chrono::milliseconds pause(500); SleepUnlessStopped(pause, stop), !stop.stop_requested();
             pause *= 2) {
          for (const Family family : kFamilies) {
            if (database.Property(family, rocksdb::DB::Properties::kNumImmutableMemTable) == 0) continue;
            database.RequestFlush(family).PermitUncheckedError();  // The call will meet the same error.
          }
        }
      }) {}

}  // namespace scoria
