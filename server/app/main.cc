#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/version.h"
#include "server/app/redis_files.h"
#include "server/app/server.h"
#include "server/app/service.h"
#include "server/commands/families.h"
#include "server/commands/subsystems.h"
#include "server/config/config_file.h"
#include "server/config/live_config.h"
#include "server/net/network.h"
#include "server/replication/shutdown.h"
#include "storage/engine/store.h"
#include "storage/maintenance/space_monitor.h"

// jemalloc reads this. Few arenas, and prompt return of freed pages, keep resident memory near what is in use.
// See JoinNextArena for more cores.
extern "C" const char* const malloc_conf = "narenas:2,background_thread:true,dirty_decay_ms:1000,muzzy_decay_ms:0";

namespace scoria {
namespace {

void PrintHelp() {
  fmt::print(
      "Usage: scoria-server [config-file] [--name value ...]\n"
      "       scoria-server --help | --version\n\n"
      "The file has the syntax of redis.conf, and flags override it. Settings, with their defaults:\n");
  for (const Setting& setting : AllSettings()) {
    if (setting.use != Setting::Use::kTakesEffect) continue;
    fmt::print("\n  --{} {}\n      {}\n", setting.name, Quote(setting.value.print({})), setting.help);
  }
}

void Serve(Config config) try {
  Service service(config);
  OpenLog(config.logfile);
  if (config.syslog_enabled) AlsoLogToSyslog(config.syslog_ident, config.syslog_facility);
  SetLogLevel(config.loglevel);
  for (const auto& [name, value] : config.ignored) {
    Log(LogLevel::kNotice, "The setting '{}' has no effect. {}", name, FindSetting(name)->help);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGHUP, SIG_IGN);
  if (config.dir.empty()) config.dir = DefaultDirectory(config);

  Network network(config);  // First, so that a port in use leaves the data directory untouched.
  std::optional<Server> opened;
  network.Load([&](const Progress& progress) {
    ImportRedisFiles(*LiveConfig(config).Get(), progress);
    opened.emplace(config, StoreEnvironment{.progress = progress});
  });
  Server& server = *opened;
  Log(LogLevel::kNotice, "Scoria {} on RocksDB {}, with data in {} and a memory budget of {} MB", ScoriaVersion(),
      Store::EngineVersion(), Quote(server.store().directory().path()),
      server.runtime().config.Get()->limits.memory.total >> 20);
  if (config.maxmemory_policy != EvictionPolicy::kNone) {
    Log(LogLevel::kNotice,
        "Keys will be evicted once the data on disk reaches {} MB, and not at 'maxmemory'. 'maxdisk' sets that size",
        server.subsystems().space_monitor.report().limit >> 20);
  }
  Shutdown& shutdown = server.subsystems().shutdown;
  shutdown.OnFinished([&] { network.Stop(); });
  server.Start();
  network.Serve(server.runtime(), {.on_ready = [&] { service.AnnounceReady(); },
                                   // A second signal ends the wait for replicas.
                                   .on_signal = [&] { shutdown.Begin({.now = shutdown.time_left().has_value()}); },
                                   .on_stopping = [&] { server.Interrupt(); }});
} catch (const Stopped&) {
  Log(LogLevel::kNotice, "Shutting down before the data has loaded");
}

int Main(const std::vector<std::string>& arguments) {
  InstallAllCommands();
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (first == "--help" || first == "-h") {
    PrintHelp();
  } else if (first == "--version" || first == "-v") {
    fmt::print("Scoria {} (RocksDB {})\n", ScoriaVersion(), Store::EngineVersion());
  } else {
    Serve(ParseCommandLine(arguments));
    Log(LogLevel::kNotice, "The log is synced. Stopped.");
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace scoria

int main(int argc, char** argv) {
  try {
    return scoria::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "scoria-server: {}\n", error.what());
    return EXIT_FAILURE;
  }
}
