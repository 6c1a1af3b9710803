#pragma once

#include <absl/functional/function_ref.h>

#include <array>

#include "server/clients/client.h"

namespace scoria {

// One push for many clients. It is written once for each protocol, and a long one is not copied for each client.
class Broadcast {
 public:
  // Both must outlive it.
  Broadcast(const PushTerms& terms, absl::FunctionRef<void(Reply&)> write) : terms_(terms), write_(write) {}

  void SendTo(Client& client) {
    const Protocol protocol = client.session.load().protocol;
    Outbox::Piece& push = pushes_[protocol == Protocol::kResp3];
    if (push.view().empty()) {
      Reply reply(push.own, protocol);
      write_(reply);
      if (push.own.size() >= kMinSharedBytes) {
        push.shared = std::make_shared<const SharedBytes>(std::move(push.own), client.memory.account());
      }
    }
    client.Push(terms_, push);
  }

 private:
  static constexpr size_t kMinSharedBytes = 1024;

  const PushTerms& terms_;
  const absl::FunctionRef<void(Reply&)> write_;
  std::array<Outbox::Piece, 2> pushes_;
};

}  // namespace scoria
