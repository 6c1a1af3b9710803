#include "storage/log/command_stream.h"

#include <utility>

#include "base/clock.h"
#include "base/random.h"
#include "storage/log/committer.h"

namespace scoria {
namespace {

constexpr std::string_view kMultiCommand = "*1\r\n$5\r\nMULTI\r\n";
constexpr std::string_view kExecCommand = "*1\r\n$4\r\nEXEC\r\n";
constexpr std::string_view kPingCommand = "*1\r\n$4\r\nPING\r\n";
constexpr std::string_view kGetAckCommand = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n";

bool HasPassedSince(std::chrono::seconds time, int64_t steady_us) {
  return std::chrono::microseconds(SteadyUs() - steady_us) >= time;
}

}  // namespace

CommandStream::CommandStream(std::string folder, Committer& committer)
    : committer_(committer), backlog_(std::move(folder), "commands-") {}

CommandStream::Subscription::Subscription(CommandStream& stream) : stream_(stream) {
  stream.Change([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(stream.mutex_) {
    ++stream.subscriptions_;
    if (!stream.recording_) stream.Begin();
    id_ = stream.id_;
  });
}

CommandStream::Subscription::~Subscription() {
  const MutexLock lock(stream_.mutex_);
  --stream_.subscriptions_;
  stream_.wanted_at_us_ = SteadyUs();
}

void CommandStream::EndIfUnwantedFor(std::chrono::seconds time) {
  const auto is_unwanted = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return recording_ && subscriptions_ == 0 && HasPassedSince(time, wanted_at_us_);
  };
  if (const MutexLock lock(mutex_); !is_unwanted()) return;
  Change([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (is_unwanted()) Finish();
  });
}

void CommandStream::KeepAlive(std::chrono::seconds period) {
  if (const MutexLock lock(mutex_); !recording_ || subscriptions_ == 0 || !HasPassedSince(period, pinged_at_us_))
    return;
  Change([this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    open_.pings = recording_;
    pinged_at_us_ = SteadyUs();
  });
}

void CommandStream::RequestAcknowledgements() {
  if (!recording_) return;
  Change([this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { open_.asks_for_acknowledgements = recording_; });
}

std::string CommandStream::id() const {
  const MutexLock lock(mutex_);
  return id_;
}

void CommandStream::Open(uint64_t end) {
  backlog_.Open(end);
  backlog_.Clear();
  start_ = writes_end_ = end;
  for (std::atomic<uint64_t>& caveat_end : caveat_ends_) caveat_end = 0;
}

void CommandStream::End() {
  if (recording_) Change([this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { Finish(); });
}

void CommandStream::Change(absl::FunctionRef<void()> change) {
  committer_.Expedite(committer_.Commit({}, [&](GroupId /*group*/) {
    const MutexLock lock(mutex_);
    change();
    return size_t{0};
  }));
}

// Writes go unnoted between the end of one stream and the start of the next. A PING stands for them on either side, so
// that writes_end() is past whatever a replica that lacks them has acknowledged.
void CommandStream::Begin() {
  id_ = SecureRandomHex(kRandomIdDigits) + "00";
  start_ = end();
  pinged_at_us_ = SteadyUs();
  open_.writes += kPingCommand;
  recording_ = true;
}

void CommandStream::Finish() {
  id_.clear();
  open_.writes += kPingCommand;
  recording_ = false;
}

size_t CommandStream::Note(const CommandNotes& notes) {
  if (notes.empty() || !recording_) return 0;
  const CommandNotes::Outline& outline = notes.outline();
  const MutexLock lock(mutex_);
  std::string& writes = open_.writes;
  const size_t before = writes.size();
  open_.caveats |= outline.caveats;
  if (outline.commands == 0) {
    writes += kPingCommand;  // A caveat needs an offset to be found at.
  } else {
    if (std::exchange(open_.db, outline.last_db) != outline.first_db) writes += SelectCommand(outline.first_db);
    if (outline.commands > 1) writes += kMultiCommand;
    writes += notes.text();
    if (outline.commands > 1) writes += kExecCommand;
  }
  return writes.size() - before;
}

void CommandStream::CloseGroup() {
  const MutexLock lock(mutex_);
  closed_ = std::exchange(open_, {});
  closed_.recording = recording_;
}

uint64_t CommandStream::Append() {
  std::string bytes = std::move(closed_.writes);
  const size_t write_bytes = bytes.size();
  if (closed_.pings) bytes += kPingCommand;
  if (closed_.asks_for_acknowledgements) bytes += kGetAckCommand;
  const uint64_t end = backlog_.Append(bytes);
  if (write_bytes > 0) closed_writes_end_ = end - (bytes.size() - write_bytes);
  for (size_t caveat = 0; caveat < kCaveats; ++caveat) {
    if (closed_.caveats >> caveat & 1) caveat_ends_[caveat] = end;
  }
  return end;
}

void CommandStream::Publish() {
  backlog_.Publish();
  if (const std::optional<uint64_t> end = std::exchange(closed_writes_end_, std::nullopt)) writes_end_ = *end;
  if (!closed_.recording && backlog_.bytes() > 0) backlog_.Clear();
}

}  // namespace scoria
