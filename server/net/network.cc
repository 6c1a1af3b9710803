#include "server/net/network.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <future>

#include "base/allocator.h"
#include "base/system.h"
#include "server/config/live_config.h"
#include "server/exec/runtime.h"
#include "server/link/tls_context.h"
#include "server/net/lobby.h"
#include "server/net/network_thread.h"
#include "server/net/tls_transport.h"
#include "server/stats/telemetry.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

constexpr auto kPauseAfterAcceptError = std::chrono::milliseconds(100);
// Clients wait in the listening socket for this long, so that an ordinary start gives them no error.
constexpr auto kQuietStart = std::chrono::milliseconds(250);
constexpr std::string_view kTooManyClients = "-ERR max number of clients reached\r\n";

size_t NetworkThreadCount(const Config& config) {
  return config.io_threads != 0 ? config.io_threads : std::clamp(AvailableCores() / 2, 1U, 8U);
}

// Workers mostly wait for the disk, which does best with many reads in flight.
size_t WorkerCount() { return std::clamp(4 * AvailableCores(), 16U, 64U); }

// Busy workers far outnumber the cores. As equals of a network thread they would hold up the clients of hot keys.
// Asio has no hook for a pool's threads, so they inherit their name and priority from the one that makes it.
std::unique_ptr<asio::thread_pool> StartWorkers() {
  const auto start = [] {
    pthread_setname_np(pthread_self(), "worker");
    LowerThreadPriority();
    JoinNextArena();
    return std::make_unique<asio::thread_pool>(WorkerCount());
  };
  return std::async(std::launch::async, start).get();
}

// RocksDB holds every table open, and stops the server if it cannot make one more. The system always gives out the
// lowest descriptor that is free, so refusing clients the highest ones keeps those for the data.
int LastDescriptorForClients(const Config& config) {
  const auto limit = static_cast<int>(std::min<uint64_t>(RaiseOpenFileLimit(), INT32_MAX));
  const int last = limit - std::max(limit / 4, std::min(limit / 2, 128));
  if (last < config.maxclients) {
    Log(LogLevel::kWarning, "The limit of {} open files leaves room for under {} clients, though maxclients is {}",
        limit, last, config.maxclients);
  }
  return last;
}

Socket MovedTo(asio::io_context& context, Socket socket) {
  const Socket::protocol_type protocol = socket.local_endpoint().protocol();
  Socket moved(context, protocol, socket.release());
  moved.non_blocking(true);
  return moved;
}

// Calls `adopt` with the transport and the peer: for TLS only after the handshake, on the socket's thread.
void Greet(Socket socket, const Listener& listener, const Config& config, const auto& adopt) {
  Peer peer = listener.Prepare(socket, config);
  if (!listener.is_tls()) return adopt(NewPlainTransport(std::move(socket)), std::move(peer));
  AcceptTls(std::move(socket), config.tls.context,
            [adopt, peer, name_is_user = config.tls.common_name_is_user](std::unique_ptr<Transport> transport,
                                                                         std::string name) mutable {
              if (name_is_user) peer.certified_user = std::move(name);
              adopt(std::move(transport), std::move(peer));
            });
}

}  // namespace

// The calling thread accepts connections and waits for signals.
class Network::State {
 public:
  explicit State(const Config& config) : config_(config), listeners_(OpenListeners(context_, config)) {}

  void Load(const std::function<void(const Progress&)>& load) {
    if (config_.tls.port != 0) config_.tls.context = NewTlsContext(config_.tls);
    lobby_.emplace(config_, loading_);
    signals_.async_wait([this](const std::error_code& cancelled, int /*signal*/) {
      if (!cancelled) loading_.Stop();
    });
    asio::steady_timer quiet_start(context_, kQuietStart);
    quiet_start.async_wait([this](const std::error_code& cancelled) {
      if (!cancelled) StartAccepting();
    });
    {
      const std::jthread receptionist([this] { context_.run(); });
      const absl::Cleanup dismiss = [this] { context_.stop(); };
      load([this](std::string_view stage, uint64_t done, uint64_t total) { loading_.Note(stage, done, total); });
    }
    signals_.cancel();
    quiet_start.cancel();
  }

  void Serve(const Runtime& runtime, const Hooks& hooks) {
    const auto workers = StartWorkers();
    for (size_t i = NetworkThreadCount(*runtime.config.Get()); i > 0; --i) {
      threads_.push_back(std::make_unique<NetworkThread>(runtime, *workers));
    }
    CommitLog& log = runtime.store.log();
    log.SetListener([this] {
      for (const auto& thread : threads_) thread->NoteLogProgress();
    });
    runtime_ = &runtime;
    lobby_->Close();
    context_.restart();
    context_.poll();
    for (auto& [socket, peer, input] : lobby_->TakeLeavers()) {
      NetworkThread& thread = NextThread();
      thread.Adopt(NewPlainTransport(MovedTo(thread.context(), std::move(socket))), std::move(peer), std::move(input));
    }
    context_.restart();
    if (loading_.stopped()) context_.stop();
    AwaitSignal(hooks);
    StartAccepting();
    for (const Listener& listener : listeners_) {
      Log(LogLevel::kNotice, "Ready to accept connections on {}{}", listener.name(),
          listener.is_tls() ? ", with TLS" : "");
    }
    hooks.on_ready();

    context_.run();

    Log(LogLevel::kNotice, "Shutting down");
    listeners_.clear();
    for (const auto& thread : threads_) thread->Stop();
    hooks.on_stopping();
    workers->join();
    log.SetListener(nullptr);
    for (const auto& thread : threads_) thread->AbandonClients();
  }

  void Stop() { context_.stop(); }

 private:
  void AwaitSignal(const Hooks& hooks) {
    signals_.async_wait([&, this](const std::error_code& cancelled, int /*signal*/) {
      if (cancelled) return;
      hooks.on_signal();
      AwaitSignal(hooks);
    });
  }

  NetworkThread& NextThread() { return *threads_[next_thread_++ % threads_.size()]; }

  void StartAccepting() {
    if (std::exchange(is_accepting_, true)) return;
    for (Listener& listener : listeners_) Accept(listener);
  }

  void Accept(Listener& listener) {
    listener.acceptor().async_accept([this, &listener](const std::error_code& error, Socket socket) {
      if (error) return AcceptLater(listener, error);
      try {
        Receive(std::move(socket), listener);
      } catch (const std::system_error& failure) {
        Log(LogLevel::kVerbose, "Cannot accept a connection: {}", failure.what());
      }
      Accept(listener);
    });
  }

  // The system is short of something, and the connection is still there to fail again at once.
  void AcceptLater(Listener& listener, const std::error_code& error) {
    Log(LogLevel::kWarning, "Cannot accept a connection: {}", error.message());
    const auto timer = std::make_shared<asio::steady_timer>(context_, kPauseAfterAcceptError);
    timer->async_wait([this, &listener, timer](const std::error_code& /*cancelled*/) { Accept(listener); });
  }

  void Receive(Socket socket, const Listener& listener) {
    if (socket.native_handle() > last_descriptor_) {
      if (runtime_ != nullptr) runtime_->telemetry.stats.Add(Counter::kConnectionsRejected);
      if (!listener.is_tls()) socket.send(asio::buffer(kTooManyClients));
    } else if (runtime_ == nullptr) {
      Greet(std::move(socket), listener, config_, [this, &listener](std::unique_ptr<Transport> transport, Peer peer) {
        lobby_->Admit(std::move(transport), std::move(peer), listener.is_tls());
      });
    } else {
      NetworkThread& thread = NextThread();
      Greet(MovedTo(thread.context(), std::move(socket)), listener, *runtime_->config.Get(),
            [&thread](std::unique_ptr<Transport> transport, Peer peer) {
              thread.Adopt(std::move(transport), std::move(peer));
            });
    }
  }

  Config config_;  // As it was at start-up.
  asio::io_context context_{1};
  asio::signal_set signals_{context_, SIGTERM, SIGINT};
  std::list<Listener> listeners_;
  const int last_descriptor_ = LastDescriptorForClients(config_);
  bool is_accepting_ = false;
  Loading loading_;
  std::optional<Lobby> lobby_;
  const Runtime* runtime_ = nullptr;
  std::vector<std::unique_ptr<NetworkThread>> threads_;
  size_t next_thread_ = 0;
};

Network::Network(const Config& config) : state_(std::make_unique<State>(config)) {}
Network::~Network() = default;

void Network::Load(const std::function<void(const Progress&)>& load) { state_->Load(load); }
void Network::Serve(const Runtime& runtime, const Hooks& hooks) { state_->Serve(runtime, hooks); }
void Network::Stop() { state_->Stop(); }

}  // namespace scoria
