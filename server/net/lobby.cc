#include "server/net/lobby.h"

#include <array>

#include "base/text.h"
#include "protocol/request_queue.h"
#include "server/exec/strangers.h"
#include "server/spec/command_table.h"

namespace scoria {
namespace {

constexpr RequestLimits kLimits{.max_request_bytes = 1 << 20};

}  // namespace

struct Lobby::Guest {
  std::unique_ptr<Transport> transport;
  std::shared_ptr<Client> client;
  Peer peer;
  bool may_stay;  // With the server, on this connection.
  std::array<char, 1024> piece{};
  RequestQueue requests;
  std::string output;
};

Lobby::Lobby(const Config& config, Loading& loading) : config_(config), loading_(loading) {}
Lobby::~Lobby() = default;

// A TLS stream cannot be moved to another thread's event loop.
void Lobby::Admit(std::unique_ptr<Transport> transport, Peer peer, bool is_tls) {
  if (closed_) return;
  const std::shared_ptr<Client> client = clients_.Add(
      peer, [] {}, 0);
  access_.LogOut(*client);
  if (IsKeptOutByProtectedMode(*client, config_)) return clients_.Remove(client->id);
  if (!peer.certified_user.empty()) access_.LogInWithoutPassword(*client, peer.certified_user);
  Read(guests_.insert(guests_.end(), {std::move(transport), client, std::move(peer), /*may_stay=*/!is_tls}));
}

void Lobby::Close() {
  closed_ = true;
  std::error_code ignored;
  for (Guest& guest : guests_) guest.transport->socket().cancel(ignored);
}

void Lobby::Read(Place guest) {
  if (closed_) return Leave(guest);
  guest->transport->Read(guest->piece, [this, guest](size_t bytes) {
    guest->requests.Append({guest->piece.data(), bytes});
    if (bytes == 0 || closed_) return Leave(guest);
    try {
      Reply reply(guest->output, Protocol::kResp2);
      for (; const auto request = guest->requests.Front(kLimits); guest->requests.Pop()) {
        if (LooksLikeHttp(*request)) return Leave(guest);
        Answer(*guest, *request, reply);
      }
    } catch (const ProtocolError&) {
      return Leave(guest);
    }
    Write(guest);
  });
}

void Lobby::Write(Place guest) {
  if (guest->output.empty()) return Read(guest);
  guest->transport->Write(guest->output, [this, guest](size_t bytes) {
    guest->output.erase(0, bytes);
    bytes == 0 || closed_ ? Leave(guest) : Write(guest);
  });
}

void Lobby::Answer(Guest& guest, Request request, Reply& reply) {
  const CommandEntry* const command = FindCommand(request, config_.renames);
  const std::string_view name = command != nullptr ? command->name : std::string_view();
  if (name == "auth" && (request.size() == 2 || request.size() == 3)) return LogIn(guest, request.subspan(1), reply);
  if (name != "info" && name != "shutdown") {
    // Redis would have run this one. A client that takes its SELECT, say, for granted must connect and send it again.
    if (command != nullptr && command->has(kLoading)) guest.may_stay = false;
    return reply.Error("LOADING Redis is loading the dataset in memory");
  }
  if (!guest.client->authenticated) return reply.Error("NOAUTH Authentication required.");
  if (guest.client->user()->Check(*command, request)) return reply.Error("NOPERM this user may not run that command");
  if (name == "info") return reply.Bulk(loading_.Info());
  if (request.size() > 1 && EqualsIgnoringCase(request[1], "ABORT")) return reply.Error("ERR No shutdown in progress.");
  loading_.Stop();
}

void Lobby::LogIn(Guest& guest, Request credentials, Reply& reply) {
  const std::string_view user = credentials.size() == 2 ? credentials.front() : "default";
  if (!access_.LogIn(*guest.client, user, credentials.back())) {
    return reply.Error("WRONGPASS invalid username-password pair or user is disabled.");
  }
  guest.peer.certified_user = user;
  reply.Ok();
}

void Lobby::Leave(Place guest) {
  if (closed_ && guest->may_stay && guest->output.empty()) {
    leavers_.push_back({std::move(guest->transport->socket()), guest->peer, std::string(guest->requests.unread())});
  }
  clients_.Remove(guest->client->id);
  guests_.erase(guest);
}

}  // namespace scoria
