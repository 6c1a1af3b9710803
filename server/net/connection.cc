#include "server/net/connection.h"

#include <asio/post.hpp>

#include "server/exec/runtime.h"
#include "server/stats/telemetry.h"
#include "server/topology/routes.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

constexpr size_t kMaxInputBytes = 64 << 10;
constexpr std::chrono::milliseconds kLingerTime = std::chrono::seconds(2);
constexpr int64_t kLongestTimerMs = 60'000;

}  // namespace

Connection::Connection(NetworkThread& thread, std::unique_ptr<Transport> transport)
    : thread_(thread), transport_(std::move(transport)), timer_(thread.context()) {}

void Connection::Start(Peer peer, std::string_view input) {
  pipeline_.emplace(thread_.runtime(), std::move(peer), [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->PumpSoon();
  });
  if (!input.empty()) pipeline_->Receive(input);
  Pump();
}

void Connection::Read() {
  if (input_ended_ || std::exchange(reading_, true)) return;
  transport_->Read(input_, [self = shared_from_this()](size_t bytes) { self->OnRead(bytes); });
}

void Connection::OnRead(size_t bytes) {
  reading_ = false;
  input_ended_ = bytes == 0;
  if (!pipeline_) return input_ended_ ? Close() : Read();
  input_bytes_ = bytes;
  thread_.runtime().telemetry.stats.Add(Counter::kBytesReceived, bytes);
  thread_.PumpAtEndOfTurn(shared_from_this());
}

void Connection::Prepare(KeyWarmer& warmer) {
  if (TakeInput()) pipeline_->NoteNextKey(warmer);
}

void Connection::NoteColdCrowd() {
  if (pipeline_ && !on_worker_) pipeline_->NoteColdCrowd();
}

void Connection::OnLogged() {
  awaiting_log_ = false;
  Pump();
}

void Connection::PumpSoon() {
  if (pump_posted_.exchange(true)) return;
  asio::post(thread_.context(), [self = shared_from_this()] {
    self->pump_posted_ = false;
    self->Pump();
  });
}

void Connection::PumpAfter(std::chrono::milliseconds delay) {
  timer_.expires_after(delay);
  timer_.async_wait([weak = weak_from_this()](const std::error_code& cancelled) {
    if (const auto self = weak.lock(); self && !cancelled) self->Pump();
  });
}

// Returns false if the pipeline is gone, or with a worker.
bool Connection::TakeInput() {
  if (!pipeline_ || on_worker_) return false;
  const size_t bytes = std::exchange(input_bytes_, 0);
  if (bytes > 0) pipeline_->Receive({input_.data(), bytes});
  if (bytes == input_.size() && pipeline_->client().memory.account().room() >= 0) {
    const std::span<char> spare = thread_.spare_input();
    const size_t more = transport_->TryRead(spare);
    thread_.runtime().telemetry.stats.Add(Counter::kBytesReceived, more);
    pipeline_->Receive({spare.data(), more});
  }
  return true;
}

void Connection::Pump() {
  if (TakeInput()) Proceed(pipeline_->Run(Thread::kNetwork));
}

void Connection::RunOnWorker() {
  on_worker_ = true;
  asio::post(thread_.workers(), [self = shared_from_this()]() mutable {
    self->pipeline_->Run(Thread::kWorker);
    asio::io_context& context = self->thread_.context();
    asio::post(context, [self = std::move(self)] { self->OnBackFromWorker(); });
  });
}

void Connection::OnBackFromWorker() {
  on_worker_ = false;
  Pump();
}

void Connection::Proceed(State state) {
  Client& client = pipeline_->client();
  const Runtime& runtime = thread_.runtime();
  const bool drained = !client.killed() && Flush();
  pipeline_->NoteSending(output_.own.size());
  // A client may send a whole pipeline before it reads any reply, and only a read shows that a blocked client has gone.
  // Otherwise it is the server that is behind, and a client that is far enough ahead is left to wait in its socket.
  const bool awaits_client = state == State::kNeedsInput || state == State::kOutputFull || state == State::kBlocked ||
                             state == State::kFinished;
  if ((awaits_client || client.input_bytes < kMaxInputBytes) && pipeline_->HasRoomForInput()) Read();

  if (state == State::kNeedsWorker) return RunOnWorker();
  if (client.killed()) return Close();
  switch (state) {
    case State::kNeedsRows: on_worker_ = true; return thread_.Fetch(shared_from_this(), pipeline_->TakeWantedRows());
    case State::kHasMore: return PumpSoon();
    case State::kCongested: return AwaitLog(runtime.store.log().committed());
    case State::kOutputFull:
      if (!writing_ && !awaiting_log_) PumpSoon();
      return;
    case State::kBlocked:
      if (input_ended_) return Close();
      if (const int64_t deadline_ms = EarlierDeadline(client.blocked_until_ms, client.retry_at_ms);
          deadline_ms != kNoDeadline) {
        PumpAfter(std::chrono::milliseconds(std::clamp<int64_t>(deadline_ms - runtime.NowMs(), 1, kLongestTimerMs)));
      }
      return;
    case State::kNeedsInput:
    case State::kFinished:
      if (drained && input_ended_) Close();
      else if (drained && state == State::kFinished) Linger();
      return;
    default: return;
  }
}

// Returns true if nothing is left to send.
bool Connection::Flush() {
  Client& client = pipeline_->client();
  const Runtime& runtime = thread_.runtime();
  while (!writing_) {
    if (output_sent_ == output_.view().size()) {
      std::string().swap(output_.own);
      output_.shared.reset();
      output_sent_ = 0;
      if (client.outbox.bytes() == 0) return true;
      // A primary whose lease has run out may have a successor that lacks these writes (invariant I16). If it has just
      // learnt that it has one, it has killed the client before it lifted the lease.
      const GroupId logged = runtime.store.log().logged();
      const bool may_acknowledge = runtime.routes.MayAcknowledge();
      if (client.killed()) return false;
      const GroupId awaited = client.outbox.Take(may_acknowledge ? logged : 0, output_);
      if (output_.view().empty()) {
        may_acknowledge ? AwaitLog(awaited) : client.Kill();
        return false;
      }
      if (client.kind == ClientKind::kReplica) client.outbox_taken.Raise();
      client.bytes_sent += output_.view().size();
      runtime.telemetry.stats.Add(Counter::kBytesSent, output_.view().size());
    }
    output_sent_ += transport_->TryWrite(output_.view().substr(output_sent_));
    if (output_sent_ == output_.view().size()) continue;

    writing_ = true;
    client.sending_bytes = output_.view().size();
    transport_->Write(output_.view().substr(output_sent_), [self = shared_from_this()](size_t bytes) {
      self->writing_ = false;
      self->output_sent_ += bytes;
      if (!self->pipeline_) return;
      self->pipeline_->client().sending_bytes = 0;
      self->pipeline_->client().last_active_ms = self->thread_.runtime().NowMs();
      if (bytes == 0) self->pipeline_->client().Kill();
      self->Pump();
    });
  }
  return false;
}

void Connection::AwaitLog(GroupId group) {
  if (!std::exchange(awaiting_log_, true)) thread_.AwaitLog(shared_from_this(), group);
}

void Connection::EndOutput() {
  if (!writing_ && transport_->socket().is_open()) transport_->EndOutput();
}

// Closing a socket with unread input resets it, and the client may then never see the error that it was sent.
void Connection::Linger() {
  pipeline_.reset();
  EndOutput();
  timer_.expires_after(kLingerTime);
  timer_.async_wait([self = shared_from_this()](const std::error_code& /*cancelled*/) { self->Close(); });
}

void Connection::Close() {
  pipeline_.reset();
  input_ended_ = true;
  EndOutput();
  std::error_code ignored;
  transport_->socket().close(ignored);
  timer_.cancel();
  thread_.Release(*this);
}

}  // namespace scoria
