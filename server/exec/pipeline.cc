#include "server/exec/pipeline.h"

#include "base/log.h"
#include "server/clients/clients.h"
#include "server/exec/admission.h"
#include "server/exec/multi.h"
#include "server/exec/routing.h"
#include "server/exec/strangers.h"
#include "server/stats/telemetry.h"
#include "storage/engine/key_warmer.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

constexpr size_t kOutputHighWater = 1 << 20;
constexpr int kRequestsPerTurn = 128;
// A command that follows one cold row to another does better to wait for each where it is.
constexpr int kFetchesBeforeWorker = 2;
constexpr size_t kMaxWantedRows = 256;
constexpr size_t kMaxWantedKeyBytes = 1 << 10;

constexpr std::string_view kProtectedModeError =
    "DENIED Scoria is in protected mode, and has no password, so it accepts only clients on its own machine. To accept "
    "others, set 'requirepass'; or, on a network that you trust, set 'protected-mode no'.";

}  // namespace

Pipeline::Pipeline(const Runtime& runtime, Peer peer, std::function<void()> wake)
    : runtime_(runtime),
      client_(runtime.clients.registry.Add(std::move(peer), std::move(wake), runtime.NowMs())),
      executor_(runtime, client_.get()) {
  const Config& config = executor_.config();
  runtime.clients.access.LogOut(*client_);
  const bool too_many = std::cmp_greater(runtime.clients.registry.size(), config.maxclients);
  const bool exposed = IsKeptOutByProtectedMode(*client_, config);
  if (!client_->peer.certified_user.empty())
    runtime.clients.access.LogInWithoutPassword(*client_, client_->peer.certified_user);
  runtime.telemetry.stats.Add(too_many || exposed ? Counter::kConnectionsRejected : Counter::kConnectionsAccepted);
  if (too_many) Finish("ERR max number of clients reached");
  else if (exposed) Finish(kProtectedModeError);
}

Pipeline::~Pipeline() {
  if (client_->state() == ClientState::kOverflowed) runtime_.telemetry.stats.Add(Counter::kOutputLimitDisconnections);
  runtime_.clients.Forget(*client_);
}

RequestLimits Pipeline::CurrentLimits() {
  const Config& config = executor_.config();
  return {.max_bulk_bytes = static_cast<uint64_t>(config.limits.max_string_bytes),
          .max_value_bytes = config.limits.memory.one_value(),
          .max_request_bytes = config.max_request_bytes(),
          .authenticated = client_->authenticated};
}

void Pipeline::Receive(std::string_view bytes) {
  if (client_->closing()) return;
  client_->last_active_ms.store(runtime_.NowMs(), std::memory_order_relaxed);
  client_->bytes_received += bytes.size();
  requests_.Append(bytes);
  client_->input_bytes.store(requests_.bytes(), std::memory_order_relaxed);
  const uint64_t limit = client_->authenticated ? executor_.config().max_request_bytes() : kOutputHighWater;
  if (requests_.bytes() <= limit + bytes.size()) return;
  Log(LogLevel::kWarning, "Closing client {}, which has sent more than {} bytes ahead of its replies", client_->id,
      limit);
  runtime_.telemetry.stats.Add(Counter::kInputLimitDisconnections);
  client_->Kill();
}

Pipeline::State Pipeline::Run(Thread thread) {
  const State state = RunRequests(thread);
  const bool awaits_its_turn = state == State::kParked || state == State::kNeedsWorker || state == State::kNeedsRows;
  if (!awaits_its_turn) executor_.GiveUpLocks();
  client_->set_delayed(awaits_its_turn || state == State::kCongested || state == State::kAwaitingSpace);
  CountMemory();
  client_->awaits_input.store(state == State::kNeedsInput || client_->state() == ClientState::kBlocked,
                              std::memory_order_relaxed);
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
      KeyWarmer warmer(runtime_.store);
      NoteKeys(warmer);
      const bool many_are_cold =
          warmer.Warm() >= KeyWarmer::kColdKeysWorthAWorker || std::exchange(among_cold_keys_, false);
      if (many_are_cold && thread == Thread::kNetwork && client_->authenticated) {
        WantColdKeys();
        if (!wanted_rows_.empty()) return State::kNeedsRows;
      }
      if (const std::optional<State> delay = RunFront(*request, thread)) return *delay;
      requests_.Pop();
      client_->input_bytes.store(requests_.bytes(), std::memory_order_relaxed);
      needs_turn_ = false;
      fetches_ = 0;
      CountMemory();
    } catch (const ProtocolError& error) {
      Finish(fmt::format("ERR Protocol error: {}", error.what()));
    }
  }
}

std::optional<Pipeline::State> Pipeline::Obstacle(Thread thread) {
  const auto is_blocked = [this] { return client_->state() == ClientState::kBlocked; };
  if (is_blocked()) executor_.RetryIfDue();
  const Executor::Result served = executor_.ServeBlockedClients(thread);
  if (served == Executor::Result::kNeedsWorker) return State::kNeedsWorker;
  if (client_->closing()) return State::kFinished;
  if (is_blocked()) {
    const int64_t deadline_ms = client_->blocked_until_ms;
    if (deadline_ms != kNoDeadline && runtime_.NowMs() >= deadline_ms) runtime_.clients.blocked.TimeOut(client_->id);
    if (is_blocked()) return State::kBlocked;
  }
  if (served == Executor::Result::kLockBusy) return State::kParked;
  if (const size_t unsent = client_->outbox.bytes() + client_->sending_bytes; unsent > MemoryShare::kLittle) {
    if (unsent > kOutputHighWater || client_->memory.account().room() < 0) return State::kOutputFull;
  }
  if (needs_turn_ && client_->memory.is_waiting()) {
    executor_.GiveUpLocks();  // The client that has the turn may need them.
    return State::kParked;
  }
  return std::nullopt;
}

// Returns nothing if the request has been dealt with.
std::optional<Pipeline::State> Pipeline::RunFront(Request request, Thread thread) {
  const CommandEntry* command = nullptr;
  try {
    command = &ResolveCommand(request, executor_.config().renames);
    client_->last_command.store(command, std::memory_order_relaxed);
    if (!command->accepts(request.size())) throw ArityError(command->name);
    if (!client_->multi.open || command->has(kNotQueued)) return Execute(*command, request, thread);
    AdmitWithoutLocks(*command, request);
    Enqueue(*client_, *command, request, executor_.config());
    executor_.Acknowledge("QUEUED");
  } catch (const CommandError& error) {
    executor_.GiveUpLocks();
    Refuse(command, request, error.what());
  } catch (const Paused& paused) {
    client_->blocked_until_ms = paused.until_ms;
    return State::kBlocked;
  }
  return std::nullopt;
}

std::optional<Pipeline::State> Pipeline::Execute(const CommandEntry& command, Request request, Thread thread) {
  std::optional<State> delay = Backpressure(command);
  if (!delay) {
    const Executor::Result result = executor_.Execute(command, requests_, thread);
    if (result == Executor::Result::kDone) return std::nullopt;
    needs_turn_ |= result == Executor::Result::kNeedsMemory;
    const bool needs_disk = result == Executor::Result::kNeedsDisk;
    delay = needs_disk || result == Executor::Result::kNeedsWorker ? State::kNeedsWorker : State::kParked;
    if (needs_disk && fetches_++ < kFetchesBeforeWorker) delay = State::kNeedsRows;
  }
  AdmitWithoutLocks(command, request);
  if (delay == State::kNeedsRows) {
    wanted_rows_ = executor_.TakeWantedRows();
    WantColdKeys();
  }
  return delay;
}

std::optional<Pipeline::State> Pipeline::Backpressure(const CommandEntry& command) const {
  const uint32_t demands = DemandsOf(*client_, command);
  if (!(demands & kAnyWrite)) return std::nullopt;
  const CommitLog& log = runtime_.store.log();
  if (command.has(kPubSub)) return log.congested_by_messages() ? std::optional(State::kCongested) : std::nullopt;
  if (log.congested()) return State::kCongested;
  Headroom& headroom = runtime_.store.headroom();
  const bool may_grow = demands & (kGrows | kScripted);
  if (!headroom.holds(may_grow)) return std::nullopt;
  headroom.WhenEased(may_grow, [client = client_->weak_from_this()] {
    if (const auto waiting = client.lock()) waiting->Wake();
  });
  return State::kAwaitingSpace;
}

// So that a request which is going to be refused is not first queued, or left to wait. It promises nothing.
void Pipeline::AdmitWithoutLocks(const CommandEntry& command, Request request) {
  Admit(runtime_, executor_.config(), runtime_.clients.pause.At(runtime_.NowMs()), *client_,
        {command, request, Origin::kClient, DemandsOf(*client_, command)});
}

void Pipeline::Refuse(const CommandEntry* command, Request request, std::string_view error) {
  if (command == nullptr && LooksLikeHttp(request)) {
    Log(LogLevel::kWarning, "Dropping an HTTP request from {}", client_->peer.address);
    return client_->Kill();
  }
  if (command != nullptr && command->has(kRunsQueue)) {
    runtime_.clients.CloseMulti(*client_);
    if (IsAboutRouting(error)) return executor_.Refuse(command, error);
    if (error.starts_with("ERR ")) error.remove_prefix(4);
    return executor_.Refuse(command, fmt::format("EXECABORT Transaction discarded because of: {}", error));
  }
  client_->multi.spoiled = client_->multi.open;
  executor_.Refuse(command, error);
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

// Adds the keys of all the requests that are parsed. The first may have more than is worth holding in memory at once.
void Pipeline::WantColdKeys() {
  const DbIndex db = client_->session.load().db;
  for (size_t i = 0; i < requests_.size(); ++i) {
    const Request request = requests_.At(i);
    const CommandEntry* const command = FindCommand(request, executor_.config().renames);
    if (command == nullptr || !command->accepts(request.size())) continue;
    ForEachKey(*command, request, [&](std::string_view key, uint16_t /*use*/) {
      if (wanted_rows_.size() < kMaxWantedRows && key.size() <= kMaxWantedKeyBytes)
        runtime_.store.NoteIfCold(db, key, wanted_rows_);
    });
  }
}

void FetchRows(const Runtime& runtime, std::vector<std::string> rows) {
  runtime.telemetry.stats.Add(Counter::kColdReads, runtime.store.Fetch(std::move(rows)));
}

void Pipeline::Finish(std::string_view error) {
  executor_.Refuse(nullptr, error);
  client_->Advance(ClientState::kClosing);
}

}  // namespace scoria
