#include <algorithm>

#include "server/config/setting_values.h"

namespace scoria {
namespace {

// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name cannot be put in them.
#define FIELD(member) \
  [](auto& config) -> auto& { return config.member; }

constexpr auto kAtStartUp = Setting::Change::kAtStartUp;
constexpr auto kAnyTime = Setting::Change::kAnyTime;

int64_t ParseMaxMemory(std::string_view text) {
  const int64_t bytes = ParseBytesSetting(text, 0, INT64_MAX);
  if (bytes != 0 && static_cast<uint64_t>(bytes) < MemoryBudget::kMinimum) {
    throw ConfigError(fmt::format("argument must be 0 or at least {}mb", MemoryBudget::kMinimum >> 20));
  }
  return bytes;
}

SettingValue BytesOrAuto(auto field) {
  return Custom(
      field,
      [](std::string_view text) { return Lowercase(text) == "auto" ? -1 : ParseBytesSetting(text, 0, INT64_MAX); },
      [](int64_t bytes) { return bytes < 0 ? "auto" : std::to_string(bytes); });
}

SettingValue Permissions(auto field) {
  return Custom(
      field, [](std::string_view text) { return ParseOctalSetting(text, 0777); },
      [](int64_t mode) { return fmt::format("{:o}", mode); });
}

KeyspaceEvents ParseKeyspaceEvents(std::string_view letters) {
  if (const auto events = KeyspaceEvents::Parse(letters)) return *events;
  throw ConfigError("Invalid event class character. Use 'Ag$lshzxeKEtmdnoca'.");
}

std::vector<Setting> MakeSettings() {
  return {
      // Connections.
      {"bind", List(FIELD(bind)),
       "The addresses to listen on. `*` and `::*` are all of them; one that starts with `-` may be missing.",
       kAtStartUp},
      {"port", Integer(FIELD(port), 0, 65535), "The TCP port, or 0 for none.", kAtStartUp},
      {"unixsocket", Text(FIELD(unixsocket)), "A Unix socket to listen on as well.", kAtStartUp},
      {"unixsocketperm", Permissions(FIELD(unixsocketperm)), "Its mode in octal, or 0 to follow the umask.",
       kAtStartUp},
      {"tcp-backlog", Integer(FIELD(tcp_backlog), 0, INT32_MAX), "Connections that may wait to be accepted.",
       kAtStartUp},
      {"tcp-keepalive", Integer(FIELD(tcp_keepalive_s), 0, INT32_MAX),
       "Seconds of silence before a new connection is probed, or 0 for never."},
      {"io-threads", Integer(FIELD(io_threads), 0, 128), "Network threads, or 0 for half of the cores, up to 8.",
       kAtStartUp},
      {"maxclients", Integer(FIELD(maxclients), 1, UINT32_MAX), "Further connections are refused."},
      {"timeout", Integer(FIELD(timeout_s), 0, INT32_MAX), "Seconds before an idle client is closed, or 0 for never."},
      {"client-query-buffer-limit", Bytes(FIELD(client_query_buffer_limit), 1 << 20),
       "What a client may send ahead of its replies. A quarter of `maxmemory` is the limit if that is less."},
      {"proto-max-bulk-len", Bytes(FIELD(limits.max_string_bytes), 1 << 20),
       "The longest string. One argument may also be at most 512 MB, and an eighth of `maxmemory`."},

      // Access.
      {"requirepass", Text(FIELD(requirepass)), "The password of the default user."},
      {"protected-mode", Flag(FIELD(protected_mode)), "While there is no password, refuse clients on other machines."},

      // The log.
      {"loglevel", Choice(FIELD(loglevel), {"debug", "verbose", "notice", "warning", "nothing"}),
       "`debug`, `verbose`, `notice`, `warning` or `nothing`."},
      {"logfile", Text(FIELD(logfile)), "A file to append the log to, instead of standard output.", kAtStartUp},

      // Data.
      {"dir", Text(FIELD(dir)), "The data directory, which is created if need be.", kAtStartUp},
      {"databases", Integer(FIELD(databases), 1, 65536), "How many databases SELECT offers.", kAtStartUp},
      {"appendfsync", Choice(FIELD(appendfsync), {"always", "everysec", "no"}),
       "When the write-ahead log is synced: `always`, `everysec` or `no`. It is written before the reply in each."},
      {"maxmemory", Custom(FIELD(maxmemory), ParseMaxMemory, PrintInteger),
       "The budget for RAM, which never evicts data. 0 is half of the machine's memory, or of the container's limit."},
      {"hot-tier-size", BytesOrAuto(FIELD(hot_tier_size)),
       "The cache of rows. `auto` is its share of `maxmemory`, and 0 turns it off."},
      {"notify-keyspace-events",
       Custom(FIELD(keyspace_events), ParseKeyspaceEvents, std::mem_fn(&KeyspaceEvents::ToString)),
       "The keyspace notifications to publish, in Redis's letters."},

      // Backings.
      {"hash-max-listpack-entries", Integer(FIELD(limits.hash.entries), 0),
       "A hash with more fields gets a row for each.", kAnyTime, "hash-max-ziplist-entries"},
      {"hash-max-listpack-value", Bytes(FIELD(limits.hash.value_bytes)), "So does one with a longer field or value.",
       kAnyTime, "hash-max-ziplist-value"},
      {"set-max-listpack-entries", Integer(FIELD(limits.set.entries), 0),
       "A set with more members gets a row for each."},
      {"set-max-listpack-value", Bytes(FIELD(limits.set.value_bytes)), "So does one with a longer member."},
      {"set-max-intset-entries", Integer(FIELD(limits.set_max_intset_entries), 0),
       "The limit instead for a set that holds only integers."},
      {"zset-max-listpack-entries", Integer(FIELD(limits.sorted_set.entries), 0),
       "A sorted set with more members becomes a tree.", kAnyTime, "zset-max-ziplist-entries"},
      {"zset-max-listpack-value", Bytes(FIELD(limits.sorted_set.value_bytes)), "So does one with a longer member.",
       kAnyTime, "zset-max-ziplist-value"},
      {"list-max-listpack-size", Integer(FIELD(limits.list_max_listpack_size), INT32_MIN, INT32_MAX),
       "A longer list becomes a tree: a count of elements, or -1 to -5 for 4 to 64 KiB.", kAnyTime,
       "list-max-ziplist-size"},
      {"stream-node-max-entries", Integer(FIELD(limits.stream_node_max_entries), 0),
       "How many entries a trim with `~` removes at a time."},
      {"stream-node-max-bytes", Bytes(FIELD(limits.stream_node_max_bytes)), "The same, in bytes."},
      {"hll-sparse-max-bytes", Bytes(FIELD(limits.hll_sparse_max_bytes)), "A longer HyperLogLog becomes dense."},
  };
}

}  // namespace

std::span<const Setting> AllSettings() {
  static const std::vector<Setting> settings = MakeSettings();
  return settings;
}

const Setting* FindSetting(std::string_view name) {
  const std::string wanted = Lowercase(name);
  for (const Setting& setting : AllSettings()) {
    if (setting.name == wanted || (setting.alias == wanted && !wanted.empty())) return &setting;
  }
  return nullptr;
}

}  // namespace scoria
