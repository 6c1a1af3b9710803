#pragma once

#include <cstdint>
#include <mutex>
#include <thread>

#include "storage/maintenance/checkpoints.h"

namespace scoria {

// SAVE and BGSAVE, which replace the checkpoint named "save". Thread-safe.
class Saver {
 public:
  struct Status {
    bool in_progress = false;
    bool last_succeeded = true;
    int64_t last_save_s = 0;  // At first, when the server started.
    int64_t last_duration_s = -1;
    uint64_t saves = 0;
    uint64_t transactions_at_last_save = 0;
  };

  Saver(Store& store, Checkpoints& checkpoints);

  // Throws StorageError.
  void Save();
  // Returns false if one is running already, and then has another follow it if `or_schedule` is set.
  bool SaveInBackground(bool or_schedule);

  Status status() const;

 private:
  void RunInBackground();

  Store& store_;
  Checkpoints& checkpoints_;
  mutable std::mutex mutex_;
  Status status_;
  bool scheduled_ = false;
  std::jthread thread_;
};

}  // namespace scoria
