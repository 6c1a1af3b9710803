// A command is a handler and a row of facts about it. The row drives arity checks, locking, access control, COMMAND,
// each HELP subcommand and the command reference.
#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "protocol/request.h"

namespace scoria {

struct Call;

// Counts the name, and the subcommand if there is one.
constexpr int Exactly(int words) { return words; }
constexpr int AtLeast(int words) { return -words; }

enum CommandFlag : uint32_t {
  // These are Redis's, and COMMAND shows them.
  kWrite = 1 << 0,
  kReadOnly = 1 << 1,
  kGrows = 1 << 2,  // Refused when there is no room: "denyoom".
  kAdmin = 1 << 3,
  kPubSub = 1 << 4,
  kNoScript = 1 << 5,
  kBlocking = 1 << 6,
  kLoading = 1 << 7,
  kStale = 1 << 8,
  kSkipMonitor = 1 << 9,
  kSkipSlowlog = 1 << 10,
  kFast = 1 << 11,
  kNoAuth = 1 << 12,
  kNoMulti = 1 << 13,
  kAllowBusy = 1 << 14,
  // These are ours.
  kSharded = 1 << 18,          // Its channels have slots, as keys do.
  kRewritten = 1 << 19,        // Might not do the same on a replica that is a Redis. See Transaction::Describe.
  kUnrepeatable = 1 << 20,     // Changes something outside its transaction, so it must never be restarted afterwards.
  kOnWorker = 1 << 21,         // Starts on a worker, rather than find out that it needs one.
  kNotQueued = 1 << 22,        // Runs at once inside MULTI.
  kWhileSubscribed = 1 << 23,  // A RESP2 subscriber may send it.
  kMayWrite = 1 << 24,         // Not a write, but may change what replicas are sent, and so waits out a pause.
  kScripted = 1 << 25,         // Whether it writes is up to its script, which asks for admission itself.
  kExclusive = 1 << 26,        // Changes what admission would say to others, and so runs under the gate.
  kRunsQueue = 1 << 27,        // EXEC.
  kChoosesCaching = 1 << 28,   // Its choice is for the command after it.
  kFindsKeys = 1 << 29,        // Opens keys that its row does not declare, and answers for their permissions itself.
  kSortedInReplay =
      1 << 30,  // A Redis that passed scripts on sorted this reply for them, to have them do the same everywhere.
};
inline constexpr uint32_t kAnyWrite = kWrite | kMayWrite | kScripted;
inline constexpr uint32_t kAnyTime = kLoading | kStale;

// The categories of ACL rules. Those from kReadCategory on follow from a command's flags.
enum Category : uint32_t {
  kKeyspaceCategory = 1 << 0,
  kSetCategory = 1 << 1,
  kSortedSetCategory = 1 << 2,
  kListCategory = 1 << 3,
  kHashCategory = 1 << 4,
  kStringCategory = 1 << 5,
  kBitmapCategory = 1 << 6,
  kHyperLogLogCategory = 1 << 7,
  kGeoCategory = 1 << 8,
  kStreamCategory = 1 << 9,
  kConnectionCategory = 1 << 10,
  kTransactionCategory = 1 << 11,
  kScriptingCategory = 1 << 12,
  kDangerousCategory = 1 << 13,
  kBloomCategory = 1 << 14,
  kCuckooCategory = 1 << 15,
  kJsonCategory = 1 << 16,
  kReadCategory = 1 << 17,
  kWriteCategory = 1 << 18,
  kPubSubCategory = 1 << 19,
  kAdminCategory = 1 << 20,
  kFastCategory = 1 << 21,
  kSlowCategory = 1 << 22,
  kBlockingCategory = 1 << 23,
};

// What a command does with a key, in the terms of Redis's key specifications: one of the first four, and any others.
enum KeyUse : uint16_t {
  kRO = 1 << 0,      // Reads.
  kRW = 1 << 1,      // Reads and writes.
  kOW = 1 << 2,      // Overwrites.
  kRM = 1 << 3,      // Removes.
  kAccess = 1 << 4,  // Shows the data to the client, and so needs permission to read.
  kUpdate = 1 << 5,  // These three need permission to write.
  kInsert = 1 << 6,
  kDelete = 1 << 7,
  kNotKey = 1 << 8,  // Only for COMMAND: a shard channel.
};
inline constexpr uint16_t kReads = kRO | kAccess;
inline constexpr uint16_t kInserts = kRW | kInsert;
inline constexpr uint16_t kUpdates = kRW | kUpdate;
inline constexpr uint16_t kDeletes = kRW | kDelete;
inline constexpr uint16_t kReplaces = kOW | kUpdate;

// Where some of a command's keys are among its words.
struct KeySpec {
  uint16_t use = 0;          // Zero in an unused slot.
  int first = 0;             // The position of the first key, of the count, or from which to look for the keyword.
  std::string_view keyword;  // If there is one, the keys follow it.
  bool counted = false;      // A count comes before the keys.
  int last = 0;              // Relative to the first key; or, if negative, to the end of the request.
  int step = 1;
  int share = 0;  // If more than 1, the keys are only the first 1/share of the words to the end.
};

constexpr KeySpec KeyAt(int position, uint16_t use) { return {.use = use, .first = position}; }
constexpr KeySpec KeysFrom(int first, uint16_t use, int last = -1, int step = 1) {
  return {.use = use, .first = first, .last = last, .step = step};
}
constexpr KeySpec CountedKeys(int count_position, uint16_t use, int step = 1) {
  return {.use = use, .first = count_position, .counted = true, .step = step};
}

// Which words are channels that the user needs permission for.
enum class ChannelWords : uint8_t { kNone, kFirst, kAll, kAllArePatterns };

// What becomes of the command in the stream of a Redis that we follow, or in its append-only file.
enum class Replay : uint8_t {
  kIfItWrites,  // Otherwise it does not belong there, and stops the stream.
  kAlways,
  kNever,
  kIgnored,
  kOpensQueue,
};

// Calls `hide` for each run of words that MONITOR and SLOWLOG must not show. A run may reach past the end.
using HideWords = absl::FunctionRef<void(size_t first, size_t count)>;
using SecretFinder = void (*)(Request request, HideWords hide);

template <size_t kFirst>
void SecretsFrom(Request /*request*/, HideWords hide) {
  hide(kFirst, SIZE_MAX);
}

using KeyVisitor = absl::FunctionRef<void(std::string_view key, uint16_t use)>;

struct Command {
  std::string_view name;  // In lower case. A subcommand is "config|get"; its container is made for it.
  int arity = 0;
  uint32_t flags = 0;
  uint32_t categories = 0;  // Beyond those of its family and its flags.
  std::array<KeySpec, 2> keys = {};
  void (*find_keys)(Request, KeyVisitor) = nullptr;  // Where options make `keys` only an approximation.
  ChannelWords channels = ChannelWords::kNone;
  SecretFinder secrets = nullptr;
  Replay replay = Replay::kIfItWrites;
  void (*run)(Call&) = nullptr;
  // The arguments: TOKEN, placeholder, [optional], <one | other>, and "..." after a repeated item or at the end of a
  // bracket that repeats.
  std::string_view syntax;
  std::string_view summary;
};

struct CommandFamily {
  std::string_view group;  // As in COMMAND DOCS.
  uint32_t categories = 0;
  std::span<const Command> commands;
};

// Visits the keys of a request whose arity is right. Keys that a bad count would put past its end are left out.
void ForEachKey(const Command& command, Request request, KeyVisitor visit);

Request ChannelsOf(const Command& command, Request request);
// The request, with its secrets replaced.
std::vector<std::string_view> Redacted(const Command& command, Request request);

}  // namespace scoria
