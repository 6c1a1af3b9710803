#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "server/clients/outbox.h"
#include "server/clients/session.h"

namespace scoria {

struct CommandEntry;

struct Peer {
  std::string address;
  std::string local_address;
  int descriptor = -1;
  bool is_local = true;
  bool is_unix = false;
};

// What a client calls itself.
struct ClientLabels {
  std::string name;
  std::string library;
  std::string library_version;
};

// The server's record of one connection. Other clients' commands look at it and write to it, so all of it is
// thread-safe unless it says otherwise.
class Client : public std::enable_shared_from_this<Client> {
 public:
  // `wake` asks whoever drives the client's pipeline to look at it again, and may be called from any thread.
  Client(ClientId id, Peer peer, std::function<void()> wake, int64_t now_ms)
      : id(id), peer(std::move(peer)), connected_ms(now_ms), last_active_ms(now_ms), wake_(std::move(wake)) {}

  void Wake() const { wake_(); }
  // Queues the reply to the client's own command. May take the string.
  void Respond(std::string& reply, GroupId depends_on) { outbox.Adopt(reply, depends_on); }
  // Lets a blocked client go on, once its reply is queued.
  void Resume();
  // Closes the connection, whatever it has still to receive.
  void Kill();

  ClientLabels labels() const;
  void SetLabel(std::string ClientLabels::*label, std::string_view text);

  const ClientId id;
  const Peer peer;
  const int64_t connected_ms;

  Outbox outbox;
  std::atomic<Session> session;
  std::atomic<bool> authenticated = false;

  std::atomic<bool> closing = false;  // No more of its requests will run.
  std::atomic<bool> killed = false;
  std::atomic<bool> parked = false;  // Its next request needs a lock that is busy.
  std::atomic<bool> on_worker = false;
  std::atomic<bool> blocked = false;
  std::atomic<int64_t> blocked_until_ms = 0;
  std::atomic<int64_t> retry_at_ms = 0;  // When its blocked command is to run again, if ever.

  std::atomic<int64_t> last_active_ms;
  std::atomic<const CommandEntry*> last_command = nullptr;
  std::atomic<size_t> input_bytes = 0;

 private:
  const std::function<void()> wake_;
  mutable std::mutex mutex_;
  ClientLabels labels_;
};

}  // namespace scoria
