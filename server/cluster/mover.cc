#include "server/cluster/mover.h"

#include <absl/strings/escaping.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/progress.h"
#include "server/exec/executor.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr auto kTargetTimeout = 10s;
constexpr size_t kWordBytes = 1 << 20;  // A row may be longer than the longest argument.
constexpr int64_t kQuickRoundUs = 50'000;
constexpr size_t kMaxBatchesInFlight = 8;
constexpr int kMaxRounds = 50;

}  // namespace

Mover::Mover(const Runtime& runtime, const ClusterMap& map, SlotMove move, std::atomic<uint64_t>& moved_bytes,
             Signal& on_ready)
    : runtime_(runtime),
      move_(std::move(move)),
      target_(map.FindShard(move_.to)->primary()),
      moved_bytes_(moved_bytes),
      link_(runtime.config, target_, kTargetTimeout, stop_.get_token()),
      thread_([this, version = map.version, &on_ready](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "mover");
        const std::stop_callback stop_link(stop, [this] { stop_.request_stop(); });
        try {
          Copy(version, stop);
        } catch (const std::exception&) {
          failure_ = std::current_exception();
        }
        is_ready_ = true;
        on_ready.Raise();
      }) {}

void Mover::ThrowIfFailed() const {
  if (failure_) std::rethrow_exception(failure_);
}

Value Mover::Call(std::vector<std::string> words) {
  AwaitBatches();
  words.insert(words.begin() + 1, move_.id);
  words.insert(words.begin(), {"CLUSTER", "SYNCSLOTS"});
  return link_.Call(words);
}

void Mover::Copy(uint64_t version, const std::stop_token& stop) {
  moved_bytes_ = 0;
  const std::string libraries = runtime_.store.ReadLibraries().Encode();
  while (Call({"BEGIN", std::to_string(version), libraries}).text == "WAIT") SleepUnlessStopped(50ms, stop);
  Executor(runtime_).Transact(LockSet::Gate(), [&](Attempt& attempt) {
    sender_.emplace(runtime_.store, move_.slots, attempt.config.limits.memory,
                    [this](std::string_view batch) { Send(batch); });
  });

  // Only what is sent for the first time is held to the rate. Were changes held too, they could pile up without end.
  uint64_t paced_bytes = 0;
  const int64_t started_us = SteadyUs();
  for (uint64_t before = 0; sender_->SendMore(); before = moved_bytes_) {
    paced_bytes += moved_bytes_ - before;
    const int64_t due_us =
        move_.bytes_per_second == 0 ? 0 : static_cast<int64_t>(1e6 * paced_bytes / move_.bytes_per_second);
    do {
      sender_->SendChanges();
      const int64_t ahead_us = std::clamp<int64_t>(started_us + due_us - SteadyUs(), 0, kQuickRoundUs);
      SleepUnlessStopped(std::chrono::milliseconds(ahead_us / 1000), stop);
      if (stop.stop_requested()) throw Stopped();
    } while (SteadyUs() + 1000 < started_us + due_us);
  }

  // Each round has less to send than the one before, unless the writers are as quick as we are.
  for (int round = 0; round < kMaxRounds; ++round) {
    const int64_t round_started_us = SteadyUs();
    SendAllThatIsDue(kNever);
    Call({"SETTLE"});
    if (SteadyUs() - round_started_us < kQuickRoundUs) return;
  }
}

// Changes leave more to send only if a key was given a whole new value, as by RENAME, which may be of any size.
void Mover::SendAllThatIsDue(Deadline deadline) {
  for (sender_->SendChanges(); sender_->SendMore(); sender_->SendChanges()) {
    if (After({}) > deadline) throw std::runtime_error("a very large key was replaced at the last moment");
  }
}

// The next batches are read while the target writes this one.
void Mover::Send(std::string_view batch) {
  AwaitBatches(kMaxBatchesInFlight - 1);
  std::vector<std::string_view> words = {"CLUSTER", "SYNCSLOTS", "ROWS", move_.id};
  for (size_t at = 0; at < batch.size(); at += kWordBytes) words.push_back(batch.substr(at, kWordBytes));
  link_.Send(words);
  ++batches_in_flight_;
  moved_bytes_ += batch.size();
}

void Mover::AwaitBatches(size_t left_in_flight) {
  for (; batches_in_flight_ > left_in_flight; --batches_in_flight_) {
    counts_ += KeyCounts::Decode(absl::HexStringToBytes(link_.Receive().text));
  }
}

void Mover::Finish(const Shard& source) {
  link_.set_timeout(2 * kPatienceForReplicas);
  SendAllThatIsDue(After(kPatienceForReplicas));
  AwaitBatches();
  Call({"PREPARE", counts_.Encode()});
  Executor(runtime_).Transact(LockSet::Gate(), [&](Attempt& attempt) {
    attempt.txn.Replay();  // A pause of writes may not put this off.
    SlotsRow row = runtime_.store.slots();
    row.pending = {move_.id, row.owned & ~move_.slots, attempt.txn.keyspace(0), -counts_};
    attempt.txn.SetSlots(row);
  });
  Call({"SETTLE"});
  if (!AwaitReplicas(runtime_.store, runtime_.config, ReplicasInSync(source), kPatienceForReplicas)) {
    throw std::runtime_error("a replica of the source is behind");
  }
}

}  // namespace scoria
