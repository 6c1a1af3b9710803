#include <map>
#include <set>

#include "base/glob.h"
#include "server/clients/clients.h"
#include "server/commands/subsystems.h"
#include "server/config/config_file.h"
#include "server/config/live_config.h"
#include "server/config/setting.h"
#include "server/exec/call.h"
#include "server/replication/replication.h"
#include "server/stats/telemetry.h"

namespace scoria {
namespace {

// The settings as they are now, which an earlier command of the same MULTI may have changed.
Config SettingsInForce(const Call& call) {
  Config config = *call.runtime.config.Get();
  if (!config.cluster.enabled) config.replication.primary = call.subsystems().replication.primary();
  return config;
}

void Get(Call& call) {
  const Config config = SettingsInForce(call);
  std::map<std::string_view, std::string> found;
  for (const auto argument : call.args.Rest()) {
    const std::string pattern = Lowercase(argument);
    call.txn.Charge(AllSettings().size() / 8 + pattern.size());
    for (const Setting& setting : AllSettings()) {
      for (const std::string_view name : {setting.name, setting.alias}) {
        if (!name.empty() && GlobMatches(pattern, name)) found[name] = setting.value.print(config);
      }
    }
  }
  call.reply.Map(found.size());
  for (const auto& [name, value] : found) call.reply.Field(name, value);
}

CommandError SetError(std::string_view name, std::string_view cause) {
  return Error("CONFIG SET failed (possibly related to argument '{}') - {}", name, cause);
}

void Set(Call& call) {
  if (call.args.size() % 2 != 0) throw SyntaxError();
  const auto pairs = call.args.RestAsPairs();
  std::set<const Setting*> seen;
  for (const auto& [name, text] : pairs) {
    const Setting* const setting = FindSetting(name);
    if (setting == nullptr) throw Error("Unknown option or number of arguments for CONFIG SET - '{}'", Excerpt(name));
    if (setting->change == Setting::Change::kAtStartUp) throw SetError(name, "can't set immutable config");
    if (!seen.insert(setting).second) throw SetError(name, "duplicate parameter");
  }
  std::string_view culprit;
  try {
    call.runtime.config.Update([&](Config& config) {
      for (const auto& [name, text] : pairs) {
        const Setting& setting = *FindSetting(culprit = name);
        setting.value.parse(config, text);
        if (setting.name.starts_with("tls-")) config.tls.context.reset();
      }
    });
  } catch (const ConfigError& error) {
    throw SetError(culprit, error.what());
  }
  for (const Setting* setting : seen) {
    if (setting->use == Setting::Use::kIgnored)
      Log(LogLevel::kNotice, "'{}' was set, and has no effect", setting->name);
  }
  call.reply.Ok();
}

void FindSecretSettings(Request request, HideWords hide) {
  for (size_t i = 2; i < request.size(); ++i) {
    if (IsSecretSetting(request[i])) hide(i + 1, 1);
  }
}

void Rewrite(Call& call) {
  const Config config = SettingsInForce(call);
  if (config.config_file.empty()) throw Error("The server is running without a config file");
  try {
    RewriteConfigFile(config, call.clients().access.Declarations(config));
  } catch (const ConfigError& error) {
    throw Error("Rewriting config file: {}", error.what());
  }
  call.reply.Ok();
}

void ResetStat(Call& call) {
  call.telemetry().stats.Reset();
  call.reply.Ok();
}

constexpr uint32_t kConfigLooks = kAdmin | kNoScript | kAnyTime;
constexpr uint32_t kConfigActs = kConfigLooks | kUnrepeatable | kOnWorker;

// clang-format off
constexpr Command kConfigCommands[] = {
    {.name = "config|get", .arity = AtLeast(3), .flags = kConfigLooks, .run = Get, .syntax = "pattern...",
     .summary = "Gives the settings whose names match."},
    {.name = "config|resetstat", .arity = Exactly(2), .flags = kConfigActs, .run = ResetStat,
     .summary = "Sets the statistics of INFO to zero."},
    {.name = "config|rewrite", .arity = Exactly(2), .flags = kConfigActs, .run = Rewrite,
     .summary = "Writes the settings in force back to the config file."},
    {.name = "config|set", .arity = AtLeast(4), .flags = kConfigActs, .secrets = FindSecretSettings, .run = Set, .syntax = "<name value ...>",
     .summary = "Changes settings: all of them, or none."},
};
// clang-format on

}  // namespace

CommandFamily ConfigCommands() { return {"server", 0, kConfigCommands}; }

}  // namespace scoria
