#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "protocol/request.h"

namespace scoria {

struct Config;

struct SlowCommand {
  // Keeps no more of `request` than the settings allow.
  static std::vector<std::string> Abridge(Request request, const Config& config);

  int64_t time_s;
  int64_t duration_us;
  std::vector<std::string> words;
  size_t word_count;
  std::string client_address;
  std::string client_name;
  uint64_t id = 0;
};

// Thread-safe.
class SlowLog {
 public:
  void Record(SlowCommand command, size_t max_entries);
  std::deque<SlowCommand> entries() const;  // Newest first.
  void Clear();

 private:
  mutable Mutex mutex_;
  std::deque<SlowCommand> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t next_id_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace scoria
