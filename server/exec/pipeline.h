#pragma once

#include <memory>
#include <string_view>

#include "protocol/request_queue.h"
#include "server/clients/client.h"
#include "server/exec/executor.h"

namespace scoria {

class KeyWarmer;

// Runs one client's requests in order, and leaves the replies in its outbox. It has no socket and no thread: a
// connection or a test feeds it bytes and calls Run, from one thread at a time.
class Pipeline {
 public:
  // Why Run returned.
  enum class State {
    kNeedsInput,
    kNeedsWorker,    // Call Run on a worker.
    kNeedsRows,      // Give TakeWantedRows to FetchRows on a worker. Then call Run again, on the network thread.
    kHasMore,        // It has had its turn. Call Run again, on the network thread.
    kOutputFull,     // Until the outbox drains.
    kCongested,      // Until what is committed now has been logged.
    kAwaitingSpace,  // For evicted keys to give up theirs. Until the client is woken.
    kParked,         // For a lock, or for memory. Until the client is woken.
    kBlocked,        // Until the client is woken, or its `blocked_until_ms` comes.
    kFinished,       // Send what is in the outbox, and close.
  };

  // Registers the client. One that may not connect gets its error, and is finished at once.
  Pipeline(const Runtime& runtime, Peer peer, std::function<void()> wake);
  ~Pipeline();

  void Receive(std::string_view bytes);
  // Lets a lone request's key be fetched along with other clients'. Run does that itself for a run of requests.
  void NoteNextKey(KeyWarmer& warmer);
  // Says that most of those keys are cold. If this one is, it then joins their batch without being tried first.
  void NoteColdCrowd() { among_cold_keys_ = true; }
  State Run(Thread thread);
  std::vector<std::string> TakeWantedRows() { return std::move(wanted_rows_); }
  // Brings the client's share of memory up to date, once its output has gone as far as it will. `sending_bytes` is what
  // has left the outbox, and is the client's own.
  void NoteSending(size_t sending_bytes);
  // Whether the client may send more. If not, it is woken once there is memory for that.
  bool HasRoomForInput();

  Client& client() const { return *client_; }

 private:
  State RunRequests(Thread thread);
  void CountMemory();
  std::optional<State> Obstacle(Thread thread);
  std::optional<State> RunFront(Request request, Thread thread);
  std::optional<State> Execute(const CommandEntry& command, Request request, Thread thread);
  std::optional<State> Backpressure(const CommandEntry& command) const;
  void AdmitWithoutLocks(const CommandEntry& command, Request request);
  void Refuse(const CommandEntry* command, Request request, std::string_view error);
  void NoteKeys(KeyWarmer& warmer);
  void WantColdKeys();
  void Finish(std::string_view error);
  RequestLimits CurrentLimits();

  const Runtime& runtime_;
  const std::shared_ptr<Client> client_;
  Executor executor_;
  RequestQueue requests_;
  size_t sending_bytes_ = 0;
  bool needs_turn_ = false;  // For the request at the front.
  int fetches_ = 0;          // The same.
  bool among_cold_keys_ = false;
  std::vector<std::string> wanted_rows_;
};

// Reads the rows that any number of pipelines want. It waits for the disk, and holds no lock.
void FetchRows(const Runtime& runtime, std::vector<std::string> rows);

}  // namespace scoria
