// What fills the disk. Keys come in byte order, so those of a prefix come together, and only the largest need be kept.
#include <fmt/core.h>

#include <map>
#include <set>

#include "base/numbers.h"
#include "base/text.h"
#include "storage/engine/keyspace.h"
#include "storage/engine/store.h"
#include "storage/values/inspect.h"
#include "tools/admin/commands.h"
#include "tools/admin/key_summary.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

std::string ReadableSize(uint64_t bytes) {
  constexpr const char* kUnits[] = {"KB", "MB", "GB", "TB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < std::size(kUnits); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

struct Share {
  uint64_t bytes = 0;
  uint64_t keys = 0;
  std::string name;

  void Add(uint64_t key_bytes) { bytes += key_bytes, ++keys; }
  bool operator<(const Share& other) const { return bytes > other.bytes; }
};

class UsageReport {
 public:
  explicit UsageReport(const AdminOptions& options) : options_(options) {}

  void Add(uint64_t db, std::string_view key, std::string_view type, uint64_t bytes) {
    all_.Add(bytes);
    databases_[db].Add(bytes);
    types_[std::string(type)].Add(bytes);
    if (IsAmong(largest_keys_, bytes)) Rank(largest_keys_, {bytes, 1, fmt::format("{}, a {}", NameOf(db, key), type)});
    const std::string_view prefix = PrefixOf(key);
    if (prefix.empty()) return unprefixed_.Add(bytes);
    if (db != prefix_db_ || prefix != prefix_.name) {
      EndPrefix();
      prefix_db_ = db;
      prefix_.name = prefix;
    }
    prefix_.Add(bytes);
  }

  uint64_t keys() const { return all_.keys; }

  void Print() {
    EndPrefix();
    if (unprefixed_.keys > 0) Rank(largest_prefixes_, unprefixed_);
    PrintLine(fmt::format("{} keys take {}, before compression.", all_.keys, ReadableSize(all_.bytes)));
    PrintShares("By database", Ranked(databases_));
    PrintShares("By type", Ranked(types_));
    PrintShares("The largest prefixes", largest_prefixes_);
    PrintShares("The largest keys", largest_keys_);
  }

 private:
  using Ranking = std::multiset<Share>;

  static std::string NameOf(uint64_t db, std::string_view key) {
    return fmt::format("{} in database {}", Quote(Excerpt(key)), db);
  }

  template <typename Name>
  static Ranking Ranked(const std::map<Name, Share>& shares) {
    Ranking ranking;
    for (const auto& [name, share] : shares) ranking.insert({share.bytes, share.keys, fmt::format("{}", name)});
    return ranking;
  }

  // Empty if the key has too few parts.
  std::string_view PrefixOf(std::string_view key) const {
    size_t end = 0;
    for (size_t part = 0; part < options_.prefix_parts; ++part) {
      const size_t separator = key.find_first_of(options_.separators, end);
      if (separator == std::string_view::npos) return {};
      end = separator + 1;
    }
    return key.substr(0, end);
  }

  bool IsAmong(const Ranking& ranking, uint64_t bytes) const {
    return ranking.size() < options_.top || bytes > ranking.rbegin()->bytes;
  }

  void Rank(Ranking& ranking, Share share) const {
    ranking.insert(std::move(share));
    if (ranking.size() > options_.top) ranking.erase(std::prev(ranking.end()));
  }

  void EndPrefix() {
    const Share ended = std::exchange(prefix_, {});
    if (ended.keys > 0) Rank(largest_prefixes_, {ended.bytes, ended.keys, NameOf(prefix_db_, ended.name)});
  }

  void PrintShares(std::string_view title, const Ranking& shares) const {
    if (!shares.empty()) PrintLine(fmt::format("\n{}:", title));
    for (const Share& share : shares) {
      PrintLine(fmt::format("{:>11} {:>3}% {:>11} {:4}  {}", ReadableSize(share.bytes),
                            100 * share.bytes / std::max<uint64_t>(all_.bytes, 1), share.keys,
                            share.keys == 1 ? "key" : "keys", share.name));
    }
  }

  const AdminOptions& options_;
  Share all_;
  std::map<uint64_t, Share> databases_;
  std::map<std::string, Share> types_;
  Share unprefixed_{.name = "(no prefix)"};
  Share prefix_;  // Of the latest key that had one.
  uint64_t prefix_db_ = 0;
  Ranking largest_prefixes_;
  Ranking largest_keys_;
};

void MeasureServer(const AdminOptions& options, UsageReport& report) {
  Remote server(options.server);
  const std::map<uint64_t, uint64_t> counts = server.KeyCounts();
  std::map<std::string, std::string> disk = server.Info("storage");
  if (!disk.contains("disk_used")) server.Fail("it is not a Scoria");
  const auto size = [&](const char* field) { return ReadableSize(ParseUint64(disk[field]).value_or(0)); };
  PrintLine(fmt::format("The files take {}, with the logs and the garbage, and {} is free.", size("disk_used"),
                        size("disk_free")));
  uint64_t total = 0;
  for (const auto& [db, count] : counts) total += count;
  for (const auto& count : counts) {
    server.Call({"SELECT", std::to_string(count.first)});
    server.ScanKeys([&](const Remote::Words& keys) {
      std::string type;
      for (const std::string& key : keys) {
        const auto checked = [&](const Value& reply) {
          if (reply.kind == Value::Kind::kError) server.Fail(Quote(reply.text));
          return reply;
        };
        server.Ask({"TYPE", key}, [&, checked](const Value& reply) { type = checked(reply).text; });
        server.Ask({"MEMORY", "USAGE", key}, [&, checked](const Value& reply) {
          if (const int64_t bytes = checked(reply).integer; bytes > 0 && type != kNoSuchKey)
            report.Add(count.first, key, type, bytes);
        });
      }
      server.Drain();
      ShowProgress("measuring keys", report.keys(), total);
      return true;
    });
  }
}

void MeasureDirectory(const AdminOptions& options, UsageReport& report) {
  Store store(OptionsForReading(options));
  const Limits limits{.memory = {options.maxmemory}};
  Transaction listing(store, limits, Thread::kWorker);
  listing.Begin();
  uint64_t total = 0;
  for (DbIndex db = 0; db < listing.databases(); ++db) total += listing.Counts(db).keys;
  for (DbIndex db = 0; db < listing.databases(); ++db) {
    for (KeyCursor cursor(listing, db); cursor.valid(); cursor.Next()) {
      Transaction txn(store, limits, Thread::kWorker);
      txn.Begin();
      const Key key(txn, db, cursor.key(), Transaction::Use::kIgnored);
      if (key.exists()) report.Add(db, key.name(), TypeName(key.metadata().type), StoredBytes(key, kRowsToMeasure));
      ShowProgress("measuring keys", report.keys(), total);
    }
  }
}

}  // namespace

ExitCode ShowUsage(const AdminOptions& options) {
  UsageReport report(options);
  options.directory.empty() ? MeasureServer(options, report) : MeasureDirectory(options, report);
  report.Print();
  return ExitCode::kDone;
}

}  // namespace scoria
