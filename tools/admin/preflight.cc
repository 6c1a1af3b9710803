// What stands in the way of moving a live Redis or Valkey to Scoria.
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <thread>

#include "base/text.h"
#include "server/access/user.h"
#include "server/commands/families.h"
#include "server/config/setting.h"
#include "server/spec/command_error.h"
#include "tools/admin/commands.h"
#include "tools/admin/key_summary.h"
#include "tools/admin/remote_cluster.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

// MEMORY USAGE is exact for a key with no more elements than this. A key with more is always worth a walk.
constexpr uint64_t kSampledElements = 10'000;
constexpr int64_t kBytesWorthAWalk = 256 << 10;
constexpr uint64_t kBytesBesideKey = 64;
// The data, a second copy of it during a full sync, and the reserve and garbage beside both.
constexpr uint64_t kDiskPerByte = 3;
constexpr uint64_t kLeastDiskBytes = 1 << 30;

// Redis's filters have the same names as ours, and other bytes.
bool CarriesOver(std::string_view type) {
  constexpr std::string_view kTypes[] = {"string", "list", "set", "zset", "hash", "stream", "ReJSON-RL"};
  return std::ranges::find(kTypes, type) != std::end(kTypes);
}

class Preflight {
 public:
  Preflight(Remote& source, uint64_t maxmemory) : source_(source), limits_{.memory = {maxmemory}} {}

  ExitCode Run() {
    ReadKeys();
    ReadModules();
    ReadCommands();
    ReadSettings();
    ReadUsers();
    for (const auto& [what, keys] : refused_keys_) {
      obstacles_.push_back(fmt::format("{}: {} keys, such as {}", what, keys.count, keys.example));
    }
    PrintList("These would not carry over:", obstacles_);
    PrintList("Copy these by hand:", by_hand_);
    PrintList("Good to know:", remarks_);
    PrintLine(fmt::format("{} keys take about {} MB. Allow {} MB of disk, and more as they grow.", keys_,
                          (bytes_ >> 20) + 1, std::max(kDiskPerByte * bytes_, kLeastDiskBytes) >> 20));
    if (!obstacles_.empty()) return ExitCode::kFoundDamage;
    PrintLine("Nothing was found that would stop the move.");
    return ExitCode::kDone;
  }

 private:
  struct RefusedKeys {
    uint64_t count = 0;
    std::string example;
  };

  static void PrintList(std::string_view title, const std::vector<std::string>& lines) {
    if (!lines.empty()) PrintLine(fmt::format("{}\n  - {}\n", title, fmt::join(lines, "\n  - ")));
  }

  // A hosted Redis refuses some commands. What they would have shown must not pass for checked.
  Value Inquire(const Remote::Words& request) {
    Value reply = source_.TryCall(request);
    if (reply.kind == Value::Kind::kError) {
      by_hand_.push_back(
          fmt::format("Whatever {} would show, which was refused: {}", fmt::join(request, " "), Quote(reply.text)));
    }
    return reply;
  }

  // It rests for as long as each page took, and so leaves the server at least half of its time.
  void ReadKeys() {
    const std::map<uint64_t, uint64_t> counts = source_.KeyCounts();
    uint64_t total = 0;
    for (const auto& [db, count] : counts) total += count;
    for (const auto& [db, count] : counts) {
      source_.Call({"SELECT", std::to_string(db_ = db)});
      source_.ScanKeys([&](const Remote::Words& keys) {
        const auto started = std::chrono::steady_clock::now();
        ReadPage(keys);
        ShowProgress("reading keys", keys_, total);
        std::this_thread::sleep_for(std::chrono::steady_clock::now() - started);
        return true;
      });
    }
    if (std::cmp_greater_equal(db_, Config().databases))
      by_hand_.push_back(fmt::format("'databases' must be at least {}", db_ + 1));
  }

  void ReadPage(const Remote::Words& keys) {
    std::vector<std::string> types(keys.size());
    std::vector<int64_t> sizes(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      source_.Ask({"TYPE", keys[i]}, [&, i](const Value& type) {
        if (type.kind == Value::Kind::kError) source_.Fail(Quote(type.text));
        types[i] = type.text;
      });
      source_.Ask({"MEMORY", "USAGE", keys[i], "SAMPLES", std::to_string(kSampledElements)},
                  [&, i](const Value& size) { sizes[i] = size.integer; });
    }
    source_.Drain();
    Remote::Words to_walk;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (types[i] == kNoSuchKey) continue;
      ++keys_;
      if (keys[i].size() > kMaxKeyBytes) Refuse(keys[i], fmt::format("A name of over {} MB", kMaxKeyBytes >> 20));
      if (!CarriesOver(types[i])) Refuse(keys[i], "The type " + Quote(types[i]));
      else if (sizes[i] == 0 || sizes[i] >= kBytesWorthAWalk) to_walk.push_back(keys[i]);
      else bytes_ += sizes[i];
    }
    for (size_t i = 0; const KeySummary& summary : reader_.Read(to_walk)) CheckSizes(to_walk[i++], summary);
  }

  void CheckSizes(const std::string& key, const KeySummary& summary) {
    bytes_ += kBytesBesideKey + key.size() + summary.bytes;
    if (summary.longest_member > kMaxKeyBytes)
      Refuse(key, fmt::format("A field or a member of over {} MB", kMaxKeyBytes >> 20));
    const uint64_t longest = summary.type == "string" ? summary.bytes : summary.longest_element;
    if (std::max(longest, summary.longest_member) <= limits_.memory.one_value()) return;
    Refuse(key,
           fmt::format("A value of over {} MB, which is an eighth of --maxmemory", limits_.memory.one_value() >> 20));
  }

  void Refuse(const std::string& key, const std::string& what) {
    RefusedKeys& keys = refused_keys_[what];
    if (keys.count++ == 0) keys.example = fmt::format("{} in database {}", Quote(Excerpt(key)), db_);
  }

  void ReadModules() {
    for (const Value modules = Inquire({"MODULE", "LIST"}); const Value& module : modules.elements) {
      const std::string& name = FieldOf(module, "name").text;
      if (name == "ReJSON" || name == "json") continue;
      const size_t indexes = name == "search" ? source_.TryCall({"FT._LIST"}).elements.size() : 0;
      if (indexes > 0) obstacles_.push_back(fmt::format("{} indexes of the module \"search\"", indexes));
      else
        remarks_.push_back(fmt::format("Scoria lacks the module {}. That matters only if it is in use", Quote(name)));
    }
  }

  void ReadCommands() {
    constexpr std::string_view kPrefix = "cmdstat_";
    Inquire({"INFO", "commandstats"});
    for (const auto& [field, figures] : source_.Info("commandstats")) {
      if (!field.starts_with(kPrefix) || figures.starts_with("calls=0,")) continue;
      const std::string name = field.substr(kPrefix.size());
      if (FindCommand(name) != nullptr || EqualsIgnoringCase(name, "ft._list")) continue;
      obstacles_.push_back(fmt::format("The command {}, which has been used: {}", Quote(name),
                                       Quote(figures.substr(0, figures.find(',')))));
    }
  }

  void ReadSettings() {
    const Value settings = Inquire({"CONFIG", "GET", "*"});
    std::vector<std::string> unknown;
    std::vector<std::string_view> ignored;
    Config config;
    for (size_t i = 0; i < settings.elements.size(); i += 2) {
      const std::string& name = settings.elements[i].text;
      const std::string& value = ElementOf(settings, i + 1).text;
      const Setting* const setting = FindSetting(name);
      if (setting == nullptr) unknown.push_back(Quote(name));
      if (setting == nullptr || setting->name != name || value.empty() || value == setting->value.print({})) continue;
      if (setting->use == Setting::Use::kIgnored) ignored.push_back(setting->name);
      try {
        setting->value.parse(config, value);
      } catch (const ConfigError& error) {
        obstacles_.push_back(fmt::format("The setting '{}': {}", name, error.what()));
      }
    }
    std::ranges::sort(unknown);
    std::ranges::sort(ignored);
    if (!unknown.empty())
      by_hand_.push_back(fmt::format("The config file, without any of these: {}", fmt::join(unknown, ", ")));
    if (!ignored.empty())
      remarks_.push_back(fmt::format("These settings will have no effect: {}", fmt::join(ignored, ", ")));
    if (config.maxmemory != 0 && config.maxmemory_policy != EvictionPolicy::kNone) {
      remarks_.push_back(
          fmt::format("It evicts keys at {0} MB of memory. Scoria evicts only at 'maxdisk', by default near "
                      "the end of the disk. For a cache of the same size, set 'maxdisk {0}mb'",
                      config.maxmemory >> 20));
    }
  }

  // A line is "user NAME rule...". Its password's hash is never shown.
  void ReadUsers() {
    for (const Value& line : Inquire({"ACL", "LIST"}).elements) {
      const std::vector<std::string> words = absl::StrSplit(line.text, ' ');
      if (words.size() < 2) continue;
      std::string culprit;
      try {
        User user(words[1], /*all_channels_by_default=*/false);
        user.Apply(std::span(words).subspan(2), culprit);
        if (user.name() == "default" && user.enabled() && user.needs_no_password() && user.unrestricted()) continue;
        by_hand_.push_back(fmt::format("The ACL user {}, which replication does not carry", Quote(user.name())));
      } catch (const AclError& error) {
        obstacles_.push_back(
            fmt::format("The rule {} of the ACL user {}: {}", Quote(culprit), Quote(words[1]), error.what()));
      }
    }
  }

  Remote& source_;
  KeyReader reader_{source_};
  const Limits limits_;
  uint64_t db_ = 0;
  uint64_t keys_ = 0;
  uint64_t bytes_ = 0;
  std::map<std::string, RefusedKeys> refused_keys_;  // By cause.
  std::vector<std::string> obstacles_;
  std::vector<std::string> by_hand_;
  std::vector<std::string> remarks_;
};

}  // namespace

ExitCode RunPreflight(const AdminOptions& options) {
  InstallAllCommands();
  RemoteData data(options.source);
  ExitCode verdict = ExitCode::kDone;
  for (Remote& server : data.servers()) {
    if (data.is_cluster()) PrintLine(fmt::format("The shard at {}:{}", server.address().host, server.address().port));
    if (Preflight(server, options.maxmemory).Run() != ExitCode::kDone) verdict = ExitCode::kFoundDamage;
  }
  return verdict;
}

}  // namespace scoria
