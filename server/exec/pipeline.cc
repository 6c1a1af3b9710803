#include "server/exec/pipeline.h"

#include "base/log.h"
#include "server/app/server.h"
#include "server/clients/access_control.h"
#include "server/clients/client_registry.h"
#include "server/clients/pause.h"
#include "server/exec/admission.h"
#include "server/exec/multi.h"
#include "server/scripting/running_scripts.h"
#include "server/stats/stats.h"
#include "storage/engine/key_warmer.h"
#include "storage/engine/store.h"
#include "storage/maintenance/space_monitor.h"

namespace scoria {
namespace {

constexpr size_t kOutputHighWater = 1 << 20;
constexpr int kRequestsPerTurn = 128;
constexpr size_t kMaxKeysToPrefetch = 128;
// A parked client only races for the lock when it is released. After losing for this long it queues, on a worker. Were
// it to do so sooner, the clients of one busy key would keep each other on workers, at a thread switch a command.
constexpr int64_t kMaxParkedUs = 50'000;

constexpr std::string_view kProtectedModeError =
    "DENIED Scoria is in protected mode, and has no password, so it accepts only clients on its own machine. To accept "
    "others, set 'requirepass'; or, on a network that you trust, set 'protected-mode no'.";

// A web page can make a browser post to any port, and lines of its body would then run as inline commands.
bool LooksLikeHttp(Request request) {
  return EqualsIgnoringCase(request[0], "POST") || EqualsIgnoringCase(request[0], "Host:");
}

}  // namespace

Pipeline::Pipeline(Server& server, Peer peer, std::function<void()> wake)
    : server_(server),
      client_(server.clients().Add(std::move(peer), std::move(wake), server.NowMs())),
      executor_(server) {
  const Config& config = executor_.config();
  server.access().LogOut(*client_);
  const bool too_many = std::cmp_greater(server.clients().size(), config.maxclients);
  const bool exposed = config.protected_mode && client_->authenticated && !client_->peer.is_local;
  if (!client_->peer.certified_user.empty())
    server.access().LogInWithoutPassword(*client_, client_->peer.certified_user);
  server.stats().Add(too_many || exposed ? Counter::kConnectionsRejected : Counter::kConnectionsAccepted);
  if (too_many) Finish("ERR max number of clients reached");
  else if (exposed) Finish(kProtectedModeError);
}

Pipeline::~Pipeline() { server_.Forget(*client_); }

RequestLimits Pipeline::CurrentLimits() {
  const Config& config = executor_.config();
  return {.max_bulk_bytes = static_cast<uint64_t>(config.limits.max_string_bytes),
          .max_value_bytes = config.limits.memory.one_value(),
          .max_request_bytes = config.max_request_bytes(),
          .authenticated = client_->authenticated};
}

void Pipeline::Receive(std::string_view bytes) {
  if (client_->closing) return;
  client_->last_active_ms.store(server_.NowMs(), std::memory_order_relaxed);
  client_->bytes_received += bytes.size();
  requests_.Append(bytes);
  client_->input_bytes.store(requests_.bytes(), std::memory_order_relaxed);
  const uint64_t limit = client_->authenticated ? executor_.config().max_request_bytes() : kOutputHighWater;
  if (requests_.bytes() <= limit + bytes.size()) return;
  Log(LogLevel::kWarning, "Closing client {}, which has sent more than {} bytes ahead of its replies", client_->id,
      limit);
  server_.stats().Add(Counter::kInputLimitDisconnections);
  client_->Kill();
}

Pipeline::State Pipeline::Run(Thread thread) {
  const State state = RunRequests(thread);
  CountMemory();
  client_->awaits_input.store(state == State::kNeedsInput || client_->blocked, std::memory_order_relaxed);
  return state;
}

void Pipeline::CountMemory() {
  client_->memory.Set(requests_.footprint() + client_->queued_bytes + client_->outbox.footprint() + sending_bytes_);
  if (!needs_turn_) client_->memory.OfferTurn();
}

void Pipeline::NoteSending(size_t sending_bytes) {
  sending_bytes_ = sending_bytes;
  CountMemory();
}

bool Pipeline::HasRoomForInput() {
  return requests_.bytes() + client_->queued_bytes <= MemoryShare::kLittle || client_->memory.MayGrowBy(0);
}

Pipeline::State Pipeline::RunRequests(Thread thread) {
  for (int turn = 0;; ++turn) {
    if (const std::optional<State> obstacle = Obstacle(thread)) return *obstacle;
    if (turn == kRequestsPerTurn) return State::kHasMore;
    try {
      const std::optional<Request> request = requests_.Front(CurrentLimits());
      if (!request) return State::kNeedsInput;
      KeyWarmer warmer(server_.store());
      NoteKeys(warmer);
      warmer.Fetch();
      if (const std::optional<State> delay = RunFront(*request, thread)) return *delay;
      requests_.Pop();
      client_->input_bytes.store(requests_.bytes(), std::memory_order_relaxed);
      parked_since_us_ = 0;
      needs_turn_ = false;
      CountMemory();
    } catch (const ProtocolError& error) {
      Finish(fmt::format("ERR Protocol error: {}", error.what()));
    }
  }
}

std::optional<Pipeline::State> Pipeline::Obstacle(Thread thread) {
  if (client_->blocked) executor_.RetryIfDue(*client_);
  if (!executor_.ServeBlockedClients(thread)) return State::kNeedsWorker;
  if (client_->closing) return State::kFinished;
  if (client_->parked && !server_.running_scripts().busy()) return State::kParked;
  if (client_->blocked) {
    const int64_t deadline_ms = client_->blocked_until_ms;
    if (deadline_ms != kNoDeadline && server_.NowMs() >= deadline_ms) server_.blocked_clients().TimeOut(client_->id);
    if (client_->blocked) return State::kBlocked;
  }
  if (const size_t unsent = client_->outbox.bytes() + client_->sending_bytes; unsent > MemoryShare::kLittle) {
    if (unsent > kOutputHighWater || client_->memory.account().room() < 0) return State::kOutputFull;
  }
  if (needs_turn_ && client_->memory.is_waiting()) return State::kParked;
  return std::nullopt;
}

// Returns nothing if the request has been dealt with.
std::optional<Pipeline::State> Pipeline::RunFront(Request request, Thread thread) {
  const CommandEntry* command = nullptr;
  try {
    command = &ResolveCommand(request);
    client_->last_command.store(command, std::memory_order_relaxed);
    Admit(server_, executor_.latest_config(), *client_, *command, request, Origin::kClient);
    if (IsPaused(*command)) return State::kBlocked;
    if (client_->multi.open && !command->has(kNotQueued)) {
      Enqueue(*client_, *command, request, executor_.config());
      executor_.Acknowledge(*client_, "QUEUED");
      return std::nullopt;
    }
  } catch (const CommandError& error) {
    Refuse(command, request, error.what());
    return std::nullopt;
  }

  if (MayWrite(*command) && server_.store().congested()) return State::kCongested;
  if (FlagsOf(*command) & (kGrows | kMayWrite) && server_.space_monitor().holds_growth()) return State::kAwaitingSpace;
  if (thread == Thread::kWorker && wants_prefetch_) PrefetchKeys(*command, request);
  const Executor::Result result = executor_.Execute(*client_, *command, requests_, thread);
  if (thread == Thread::kNetwork) wants_prefetch_ = result == Executor::Result::kNeedsDisk;
  if (result == Executor::Result::kDone) return std::nullopt;
  if (result == Executor::Result::kNeedsMemory) {
    needs_turn_ = true;
    return State::kParked;
  }
  return result == Executor::Result::kLockBusy ? Park() : State::kNeedsWorker;
}

uint32_t Pipeline::FlagsOf(const CommandEntry& command) const {
  return IsExec(command) ? client_->multi.flags : command.flags;
}

bool Pipeline::MayWrite(const CommandEntry& command) const { return FlagsOf(command) & (kWrite | kMayWrite); }

bool Pipeline::IsPaused(const CommandEntry& command) {
  const int64_t until_ms = server_.pause().until_ms(MayWrite(command));
  if (until_ms == 0 || server_.NowMs() >= until_ms) return false;
  client_->blocked_until_ms = until_ms;
  return true;
}

void Pipeline::Refuse(const CommandEntry* command, Request request, std::string_view error) {
  if (command == nullptr && LooksLikeHttp(request)) {
    Log(LogLevel::kWarning, "Dropping an HTTP request from {}", client_->peer.address);
    return client_->Kill();
  }
  if (command != nullptr && IsExec(*command)) {
    CloseMulti(server_, *client_);
    if (error.starts_with("ERR ")) error.remove_prefix(4);
    return executor_.Refuse(*client_, command, fmt::format("EXECABORT Transaction discarded because of: {}", error));
  }
  client_->multi.spoiled = client_->multi.open;
  executor_.Refuse(*client_, command, error);
}

Pipeline::State Pipeline::Park() {
  if (parked_since_us_ == 0) parked_since_us_ = SteadyUs();
  else if (SteadyUs() - parked_since_us_ > kMaxParkedUs) return State::kNeedsWorker;
  client_->parked = true;
  server_.store().locks().WhenReleased(executor_.busy_stripe(), [client = client_] {
    client->parked = false;
    client->Wake();
  });
  return State::kParked;
}

void Pipeline::NoteNextKey(KeyWarmer& warmer) try {
  if (requests_.Front(CurrentLimits()) && requests_.size() == 1) NoteKeys(warmer);
} catch (const ProtocolError&) {
  return;  // Run will meet it too.
}

// Takes the first argument for the key. A wrong guess costs less than looking up each command would.
void Pipeline::NoteKeys(KeyWarmer& warmer) {
  if (!requests_.TakeFresh()) return;
  const DbIndex db = client_->session.load().db;
  for (size_t i = 0; i < requests_.size(); ++i) {
    if (const Request request = requests_.At(i); request.size() > 1) warmer.Add(db, request[1]);
  }
}

// So that a command does not hold many locks through many reads. It costs a second lookup of each key and overlaps no
// reads, since RocksDB makes them one at a time, so a lone key is left to its command.
void Pipeline::PrefetchKeys(const CommandEntry& command, Request request) {
  std::vector<std::string> keys;
  ForEachKey(command, request, [&](std::string_view key, uint16_t /*use*/) {
    if (keys.size() < kMaxKeysToPrefetch) keys.emplace_back(key);
  });
  if (keys.size() < 2) return;
  server_.stats().Add(Counter::kColdReads, server_.store().Prefetch(client_->session.load().db, keys));
}

void Pipeline::Finish(std::string_view error) {
  executor_.Refuse(*client_, nullptr, error);
  client_->closing = true;
}

}  // namespace scoria
