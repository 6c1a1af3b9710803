#include "server/clients/client.h"

#include "server/access/user.h"
#include "server/config/config.h"

namespace scoria {
namespace {

const OutputLimit& LimitFor(const Client& client, const Config& config) {
  return client.subscribed ? config.output_limits.pubsub : config.output_limits.normal;
}

}  // namespace

void Client::Respond(std::string& reply, GroupId depends_on) {
  last_group = std::max(last_group, depends_on);
  if (reply.empty() || replies_off || kind != ClientKind::kNormal) return;
  if (replies_to_skip > 0) --replies_to_skip;
  else outbox.Adopt(reply, depends_on);
}

void Client::Push(const PushTerms& terms, absl::FunctionRef<void(Reply&)> write) {
  if (killed) return;
  std::string bytes;
  Reply push(bytes, session.load().protocol);
  write(push);
  outbox.Adopt(bytes, terms.depends_on);
  // A client's own replies are bounded by pausing it. Pushes cannot be, so they have a limit even if none is set.
  const uint64_t hard_bytes = LimitFor(*this, terms.config).hard_bytes;
  const uint64_t most_bytes = terms.config.limits.memory.one_reply();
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
  if (!overflowed.exchange(true)) Log(LogLevel::kWarning, "Closing client {}, which is past its output limit", id);
  Kill();
}

void Client::Resume() {
  blocked = false;
  Wake();
}

void Client::Kill() {
  closing = true;
  killed = true;
  Wake();
}

ClientLabels Client::labels() const {
  const std::lock_guard lock(mutex_);
  return labels_;
}

void Client::SetLabel(std::string ClientLabels::*label, std::string_view text) {
  const std::lock_guard lock(mutex_);
  labels_.*label = text;
}

std::shared_ptr<const User> Client::user() const {
  const std::lock_guard lock(mutex_);
  return user_;
}

void Client::SetUser(std::shared_ptr<const User> user) {
  const std::lock_guard lock(mutex_);
  unrestricted_ = user->unrestricted();
  user_ = std::move(user);
}

}  // namespace scoria
