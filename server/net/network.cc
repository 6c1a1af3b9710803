#include "server/net/network.h"

#include <algorithm>
#include <asio/signal_set.hpp>
#include <future>

#include "base/system.h"
#include "server/app/server.h"
#include "server/config/live_config.h"
#include "server/net/network_thread.h"
#include "server/net/tls_transport.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

constexpr auto kPauseAfterAcceptError = std::chrono::milliseconds(100);

size_t NetworkThreadCount(const Config& config) {
  return config.io_threads != 0 ? config.io_threads : std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U);
}

// Workers mostly wait for the disk, which does best with many reads in flight.
size_t WorkerCount() { return std::clamp(4 * std::thread::hardware_concurrency(), 16U, 64U); }

// Busy workers far outnumber the cores. As equals of a network thread they would hold up the clients of hot keys.
// Asio has no hook for a pool's threads, so they inherit their name and priority from the one that makes it.
std::unique_ptr<asio::thread_pool> StartWorkers() {
  const auto start = [] {
    pthread_setname_np(pthread_self(), "worker");
    LowerThreadPriority();
    return std::make_unique<asio::thread_pool>(WorkerCount());
  };
  return std::async(std::launch::async, start).get();
}

void HandOver(Socket socket, const Listener& listener, const Config& config, NetworkThread& thread) {
  Peer peer = listener.Prepare(socket, config);
  if (!listener.is_tls()) return thread.Adopt(NewPlainTransport(std::move(socket)), std::move(peer));
  AcceptTls(std::move(socket), config.tls.context,
            [&thread, peer, name_is_user = config.tls.common_name_is_user](std::unique_ptr<Transport> transport,
                                                                           std::string name) mutable {
              if (name_is_user) peer.certified_user = std::move(name);
              thread.Adopt(std::move(transport), std::move(peer));
            });
}

}  // namespace

// The calling thread accepts connections and waits for signals.
class Network::State {
 public:
  explicit State(const Config& config) : listeners_(OpenListeners(context_, config)) {}

  void Serve(Server& server, const std::function<void()>& on_ready) {
    const auto workers = StartWorkers();
    for (size_t i = NetworkThreadCount(*server.config().Get()); i > 0; --i) {
      threads_.push_back(std::make_unique<NetworkThread>(server, *workers));
    }
    Committer& committer = server.store().committer();
    committer.SetListener([this] {
      for (const auto& thread : threads_) thread->NoteLogProgress();
    });
    server.OnShutdownRequest([this] { context_.stop(); });
    signals_.async_wait([this](const std::error_code& /*error*/, int /*signal*/) { context_.stop(); });
    server.StartBackgroundWork();
    for (Listener& listener : listeners_) {
      Accept(server, listener);
      Log(LogLevel::kNotice, "Ready to accept connections on {}{}", listener.name(),
          listener.is_tls() ? ", with TLS" : "");
    }
    on_ready();

    context_.run();

    Log(LogLevel::kNotice, "Shutting down");
    listeners_.clear();
    context_.restart();
    context_.poll();  // The cancelled accepts hold sockets of the network threads.
    for (const auto& thread : threads_) thread->Stop();
    server.StopBackgroundWork();
    workers->join();
    committer.SetListener(nullptr);
    threads_.clear();
  }

 private:
  void Accept(Server& server, Listener& listener) {
    NetworkThread& thread = *threads_[next_thread_++ % threads_.size()];
    listener.acceptor().async_accept(thread.context(), [&, this](const std::error_code& error, Socket socket) {
      if (listeners_.empty()) return;
      try {
        if (error) throw std::system_error(error);
        HandOver(std::move(socket), listener, *server.config().Get(), thread);
      } catch (const std::system_error& failure) {
        Log(error ? LogLevel::kWarning : LogLevel::kVerbose, "Cannot accept a connection: {}", failure.what());
        if (error) std::this_thread::sleep_for(kPauseAfterAcceptError);  // Out of descriptors, most likely.
      }
      Accept(server, listener);
    });
  }

  asio::io_context context_{1};
  asio::signal_set signals_{context_, SIGTERM, SIGINT};
  std::list<Listener> listeners_;
  std::vector<std::unique_ptr<NetworkThread>> threads_;
  size_t next_thread_ = 0;
};

Network::Network(const Config& config) : state_(std::make_unique<State>(config)) {}
Network::~Network() = default;

void Network::Serve(Server& server, const std::function<void()>& on_ready) { state_->Serve(server, on_ready); }

}  // namespace scoria
