#include "server/clients/client.h"

#include <utility>

#include "server/access/user.h"
#include "server/config/config.h"
#include "server/spec/command_error.h"

namespace scoria {
namespace {

const OutputLimit& LimitFor(const Client& client, const Config& config) {
  return client.subscribed ? config.output_limits.pubsub : config.output_limits.normal;
}

}  // namespace

size_t BytesToKeep(Request names) {
  size_t bytes = 0;
  for (const std::string_view name : names) bytes += BytesToKeep(name);
  return bytes;
}

void Client::Respond(std::string& reply, GroupId depends_on) {
  last_group = std::max(last_group, depends_on);
  if (reply.empty()) return;
  const bool is_wanted = !replies_off && kind == ClientKind::kNormal;
  if (is_wanted && replies_to_skip == 0) return outbox.Adopt(reply, depends_on);
  if (is_wanted) --replies_to_skip;
  std::string().swap(reply);
}

void Client::Push(const PushTerms& terms, absl::FunctionRef<void(Reply&)> write) {
  if (killed()) return;
  std::string bytes;
  Reply push(bytes, session.load().protocol);
  write(push);
  outbox.Adopt(bytes, terms.depends_on);
  NotePush(terms.config);
}

void Client::Push(const PushTerms& terms, const Outbox::Piece& push) {
  if (killed()) return;
  push.shared ? outbox.Share(push.shared, terms.depends_on) : outbox.Append(push.own, terms.depends_on);
  NotePush(terms.config);
}

void Client::NotePush(const Config& config) {
  // A client's own replies are bounded by pausing it. Pushes cannot be, so they have a limit even if none is set. Once
  // they have overdrawn the pool by as much again, that limit is a low one for whoever's socket is full.
  const MemoryBudget& budget = config.limits.memory;
  const bool is_flooded = sending_bytes > 0 && std::cmp_greater(-memory.account().room(), budget.client_pool());
  const uint64_t most_bytes = is_flooded ? budget.client_pool() / 64 : budget.one_reply();
  const uint64_t hard_bytes = LimitFor(*this, config).hard_bytes;
  if (outbox.bytes() > (hard_bytes == 0 ? most_bytes : std::min(hard_bytes, most_bytes))) Overflow();
  else Wake();
}

void Client::CheckOutputLimit(const Config& config, int64_t now_ms) {
  if (kind != ClientKind::kNormal) return;  // A feed paces itself.
  const OutputLimit& limit = LimitFor(*this, config);
  const bool past_hard_limit = limit.hard_bytes != 0 && outbox.bytes() > limit.hard_bytes;
  if (limit.soft_bytes == 0 || outbox.bytes() < limit.soft_bytes) under_soft_limit_ms_ = now_ms;
  if (past_hard_limit || now_ms - under_soft_limit_ms_ > limit.soft_seconds * 1000) Overflow();
}

void Client::Overflow() {
  if (!killed() && Advance(ClientState::kOverflowed)) {
    Log(LogLevel::kWarning, "Closing client {}, which is past its output limit", id);
  }
  Wake();
}

bool Client::Advance(ClientState next) {
  ClientState seen = state_;
  while (seen < next && !state_.compare_exchange_weak(seen, next)) continue;
  return seen < next;
}

void Client::Move(ClientState from, ClientState to) {
  if (state_ == from) state_.compare_exchange_strong(from, to);
}

void Client::set_delayed(bool delayed) {
  if (delayed) Move(ClientState::kReady, ClientState::kDelayed);
  else Move(ClientState::kDelayed, ClientState::kReady);
}

void Client::RetryAt(int64_t time_ms) {
  if (retry_at_ms.exchange(time_ms) != time_ms) Wake();  // To set its timer.
}

void Client::Resume() {
  Move(ClientState::kBlocked, ClientState::kReady);
  Wake();
}

void Client::Kill() {
  Advance(ClientState::kKilled);
  outbox_taken.Raise();
  Wake();
}

void Client::CheckRoomToKeep(size_t bytes, const Config& config) const {
  size_t own_bytes = bytes;
  for (const auto& kept : kept_bytes_) own_bytes += kept;
  const uint64_t limit = config.limits.memory.kept_names();
  if (own_bytes <= MemoryShare::kLittle || memory.account().kept_bytes() + bytes <= limit) return;
  throw CommandError(
      fmt::format("OOM the names that clients watch, subscribe to and wait for would take more than the {} bytes that "
                  "maxmemory allows",
                  limit));
}

void Client::Keep(Kept kind, int64_t bytes) {
  kept_bytes_[static_cast<size_t>(kind)] += bytes;
  memory.account().Keep(bytes);
}

void Client::Forget(Kept kind) {
  if (const int64_t bytes = kept_bytes_[static_cast<size_t>(kind)].exchange(0)) memory.account().Keep(-bytes);
}

void Client::ReleaseMemory() {
  for (size_t kind = 0; kind < kept_bytes_.size(); ++kind) Forget(static_cast<Kept>(kind));
  outbox.Clear();
  memory.Leave();
}

ClientLabels Client::labels() const {
  const MutexLock lock(mutex_);
  return labels_;
}

void Client::SetLabel(std::string ClientLabels::*label, std::string_view text) {
  const MutexLock lock(mutex_);
  Keep(Kept::kLabels, std::ssize(text) - std::ssize(labels_.*label));
  labels_.*label = text;
}

std::shared_ptr<const User> Client::user() const {
  const MutexLock lock(mutex_);
  return user_;
}

void Client::SetUser(std::shared_ptr<const User> user) {
  const MutexLock lock(mutex_);
  unrestricted_ = user->unrestricted();
  user_ = std::move(user);
}

}  // namespace scoria
