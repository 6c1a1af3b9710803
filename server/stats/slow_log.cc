#include "server/stats/slow_log.h"

#include "server/config/config.h"

namespace scoria {

std::vector<std::string> SlowCommand::Abridge(Request request, const Config& config) {
  const size_t max_words = config.slowlog_entry_max_argc;
  const size_t max_bytes = config.slowlog_entry_max_string_len;
  std::vector<std::string> words;
  for (const std::string_view word : request.first(request.size() > max_words ? max_words - 1 : request.size())) {
    words.emplace_back(word.substr(0, max_bytes));
    if (word.size() > max_bytes) words.back() += fmt::format("... ({} more bytes)", word.size() - max_bytes);
  }
  if (words.size() < request.size())
    words.push_back(fmt::format("... ({} more arguments)", request.size() - words.size()));
  return words;
}

void SlowLog::Record(SlowCommand command, size_t max_entries) {
  const MutexLock lock(mutex_);
  command.id = next_id_++;
  entries_.push_front(std::move(command));
  while (entries_.size() > max_entries) entries_.pop_back();
}

std::deque<SlowCommand> SlowLog::entries() const {
  const MutexLock lock(mutex_);
  return entries_;
}

void SlowLog::Clear() {
  const MutexLock lock(mutex_);
  entries_.clear();
}

}  // namespace scoria
