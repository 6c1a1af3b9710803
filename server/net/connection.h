#pragma once

#include <array>
#include <asio/steady_timer.hpp>
#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "server/exec/pipeline.h"
#include "server/net/network_thread.h"
#include "server/net/transport.h"

namespace scoria {

// Joins a socket to a pipeline. Whatever happens (input, room for output, progress of the log, a wake-up, a timer)
// leads to Pump, which runs what can run and sends what may be sent. All of it happens on one network thread; while a
// worker has the pipeline, events are only noted.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(NetworkThread& thread, std::unique_ptr<Transport> transport);
  ~Connection() { EndOutput(); }

  void Start(Peer peer, std::string_view input);  // With what has been read from it already.
  void Prepare(KeyWarmer& warmer);                // For a Pump that is about to come.
  void NoteColdCrowd();                           // The same.
  void Pump();
  void OnLogged();
  void OnBackFromWorker();
  // Lets go of the client, but leaves the socket open. Only when no thread is running it.
  void Abandon() { pipeline_.reset(); }

 private:
  using State = Pipeline::State;

  void Read();
  void OnRead(size_t bytes);
  bool TakeInput();
  void PumpSoon();  // From any thread.
  void RunOnWorker();
  void Proceed(State state);
  bool Flush();
  void AwaitLog(GroupId group);
  void PumpAfter(std::chrono::milliseconds delay);
  void EndOutput();
  void Linger();
  void Close();

  NetworkThread& thread_;
  const std::unique_ptr<Transport> transport_;
  std::optional<Pipeline> pipeline_;  // Gone once the client is, though the socket may linger.
  asio::steady_timer timer_;

  std::array<char, 4 << 10> input_{};  // Small, because a read that is waiting ties it up.
  size_t input_bytes_ = 0;             // Read, and not yet given to the pipeline.
  bool reading_ = false;
  bool input_ended_ = false;

  Outbox::Piece output_;
  size_t output_sent_ = 0;
  bool writing_ = false;

  bool on_worker_ = false;
  bool awaiting_log_ = false;
  std::atomic<bool> pump_posted_ = false;
};

}  // namespace scoria
