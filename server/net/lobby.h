#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "server/clients/access_control.h"
#include "server/clients/pubsub.h"
#include "server/net/loading.h"
#include "server/net/transport.h"

namespace scoria {

// Where clients wait while the data is loading, and there is no server yet. It takes AUTH, INFO and SHUTDOWN, and
// answers LOADING to the rest. Used on the thread that runs its clients' sockets.
class Lobby {
 public:
  // A client that can carry on with the server.
  struct Leaver {
    Socket socket;
    Peer peer;
    std::string input;  // Which has not been answered.
  };

  Lobby(const Config& config, Loading& loading);
  ~Lobby();

  void Admit(std::unique_ptr<Transport> transport, Peer peer, bool is_tls);

  // Cancels every read and write. Let their handlers run, and then take the leavers. The other clients are closed.
  void Close();
  std::vector<Leaver> TakeLeavers() { return std::move(leavers_); }

 private:
  struct Guest;
  using Place = std::list<Guest>::iterator;

  void Read(Place guest);
  void Write(Place guest);
  void Answer(Guest& guest, Request request, Reply& reply);
  void LogIn(Guest& guest, Request credentials, Reply& reply);
  void Leave(Place guest);

  const Config& config_;
  Loading& loading_;
  ClientRegistry clients_;
  PubSub pubsub_;
  AccessControl access_{config_, clients_, pubsub_};
  std::list<Guest> guests_;
  std::vector<Leaver> leavers_;
  bool closed_ = false;
};

}  // namespace scoria
