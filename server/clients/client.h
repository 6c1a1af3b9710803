#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/mutex.h"
#include "protocol/request.h"
#include "server/clients/outbox.h"
#include "server/clients/session.h"

namespace scoria {

class User;
struct CommandEntry;
struct Config;

struct Peer {
  std::string address;
  std::string local_address;
  int descriptor = -1;
  bool is_local = true;
  bool is_unix = false;
  std::string certified_user;  // Named by its TLS certificate.
};

// What a client calls itself.
struct ClientLabels {
  std::string name;
  std::string library;
  std::string library_version;
};

enum class ClientKind : uint8_t { kNormal, kReplica, kPrimary };

// The first three follow one another in any order. From kClosing on, a client only ever moves down the list.
enum class ClientState : uint8_t {
  kReady,
  kDelayed,     // Its next request waits for the server: for a lock, a worker or the disk.
  kBlocked,     // In a blocking command.
  kClosing,     // No more of its requests will run, but its replies are still sent.
  kKilled,      // Nor are those.
  kOverflowed,  // Killed for its output.
};

inline constexpr int64_t kAtOnce = 1;  // A time that has passed.

// What a client has said with REPLCONF, before it asks for the data.
struct Greeting {
  Address address;
  bool is_scoria = false;
  bool takes_end_mark = false;  // In place of the length of an RDB file.
  bool wants_only_file = false;
  bool wants_only_functions = false;
  bool is_redis_8 = false;     // Or later. No Redis gives its version, but these have a capability of their own.
  int64_t valkey_version = 0;  // The major one, which Valkey gives from 8 on.
};

// A client's MULTI and WATCH.
struct MultiState {
  struct Queued {
    const CommandEntry* command;
    OwnedRequest request;
  };

  bool open = false;
  bool spoiled = false;  // A command was refused, so EXEC will be.
  std::vector<Queued> queue;
  uint32_t flags = 0;             // Of all the queued commands.
  std::map<DbKey, bool> watched;  // And whether each existed.
};

// What a client has the server remember for as long as it likes: names, for the most part.
enum class Kept { kWatches, kSubscriptions, kPrefixes, kBlockedRequest, kLabels };

// Each name is in two tables: the client's own, and the one of all clients.
inline size_t BytesToKeep(std::string_view name) { return 2 * name.size() + 256; }
size_t BytesToKeep(Request names);

// What governs a push: the group that must be logged first, and the settings that limit a client's output.
struct PushTerms {
  GroupId depends_on;
  const Config& config;
};

// The server's record of one connection. Other clients' commands look at it and write to it, so all of it is
// thread-safe but for the last part.
class Client : public std::enable_shared_from_this<Client> {
 public:
  // `wake` asks whoever drives the client's pipeline to look at it again, and may be called from any thread.
  Client(ClientId id, Peer peer, std::function<void()> wake, int64_t now_ms, MemoryAccount& account)
      : id(id),
        peer(std::move(peer)),
        connected_ms(now_ms),
        memory(account, wake),
        last_active_ms(now_ms),
        wake_(std::move(wake)) {}

  void Wake() const { wake_(); }
  // Queues something that the client did not just ask for. Closes a client that has fallen too far behind.
  void Push(const PushTerms& terms, absl::FunctionRef<void(Reply&)> write);
  void Push(const PushTerms& terms, const Outbox::Piece& push);
  // Closes the client if its output is past its hard limit, or has long been past its soft one. Call it from one
  // thread.
  void CheckOutputLimit(const Config& config, int64_t now_ms);

  ClientState state() const { return state_; }
  bool closing() const { return state_ >= ClientState::kClosing; }
  bool killed() const { return state_ >= ClientState::kKilled; }
  // Does nothing if it is at `next` already, or further down the list. Returns whether it moved.
  bool Advance(ClientState next);
  void set_delayed(bool delayed);
  // Has a blocked client's command run again at that time; or never, for kNoDeadline.
  void RetryAt(int64_t time_ms);
  // Lets a blocked client go on, once its reply is queued.
  void Resume();
  // Closes the connection, whatever it has still to receive.
  void Kill();

  // Its unanswered input, its MULTI and its unsent output.
  size_t buffered_bytes() const { return input_bytes + queued_bytes + outbox.bytes() + sending_bytes; }

  // Throws CommandError unless the client may keep this much more. It always may while it keeps only a little.
  void CheckRoomToKeep(size_t bytes, const Config& config) const;
  // Counts more, or less, of one kind. Forget counts all of it as gone.
  void Keep(Kept kind, int64_t bytes);
  void Forget(Kept kind);
  // Gives back all that is counted for a client that has gone.
  void ReleaseMemory();

  ClientLabels labels() const;
  void SetLabel(std::string ClientLabels::*label, std::string_view text);

  std::shared_ptr<const User> user() const;
  void SetUser(std::shared_ptr<const User> user);
  bool unrestricted() const { return unrestricted_; }  // Its user may do anything.

  const ClientId id;
  const Peer peer;
  const int64_t connected_ms;

  MemoryShare memory;  // Its buffers, and what its running command takes.
  Outbox outbox;
  Signal outbox_taken;  // Raised only for a replica, whose feed waits for it.
  std::atomic<Session> session;
  std::atomic<ClientKind> kind = ClientKind::kNormal;
  std::atomic<bool> authenticated = false;
  std::atomic<bool> subscribed = false;
  std::atomic<bool> monitoring = false;
  std::atomic<bool> reads_from_replica = false;  // READONLY, in a cluster.
  std::atomic<bool> no_evict = false;
  std::atomic<bool> watch_broken = false;

  std::atomic<bool> awaits_input = false;  // It has run all that it has been sent, or is blocked.
  std::atomic<int64_t> blocked_until_ms = 0;
  std::atomic<int64_t> retry_at_ms = 0;  // When its blocked command is to run again, if ever.

  // For CLIENT LIST.
  std::atomic<int64_t> last_active_ms;
  std::atomic<const CommandEntry*> last_command = nullptr;
  std::atomic<size_t> input_bytes = 0;
  std::atomic<size_t> sending_bytes = 0;  // Out of the outbox, and waiting for room in the socket.
  std::atomic<int64_t> queued_commands = -1;
  std::atomic<size_t> queued_bytes = 0;
  std::atomic<size_t> watched_keys = 0;
  std::atomic<uint64_t> bytes_received = 0;
  std::atomic<uint64_t> bytes_sent = 0;
  std::atomic<uint64_t> commands = 0;

  // ---- Only for the thread that is running the client's command. ----

  // Queues the reply to the client's own command, unless CLIENT REPLY says not to. May take the string.
  void Respond(std::string& reply, GroupId depends_on);

  MultiState multi;
  Greeting greeting;
  bool replies_off = false;
  int replies_to_skip = 0;
  GroupId last_group = 0;  // The latest that any of its commands depended on.

  int64_t excused_until_ms = 0;  // Only for the housekeeper: when it was last the server that the client waited for.

 private:
  void NotePush(const Config& config);
  void Overflow();
  void Move(ClientState from, ClientState to);

  const std::function<void()> wake_;
  std::atomic<ClientState> state_ = ClientState::kReady;
  mutable Mutex mutex_;
  ClientLabels labels_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const User> user_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> unrestricted_ = false;
  std::array<std::atomic<int64_t>, static_cast<size_t>(Kept::kLabels) + 1> kept_bytes_{};
  int64_t under_soft_limit_ms_ = connected_ms;
};

}  // namespace scoria
