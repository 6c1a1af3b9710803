#include "server/redis_files.h"

#include <filesystem>

#include "encoding/text.h"
#include "server/config/setting.h"
#include "storage/rdb/files.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

std::string PathNamedBy(const Config& config, std::string_view setting) {
  return config.dir + "/" + FindSetting(setting)->value.print(config);
}

bool IsThere(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool HasAppendOnlyFile(const Config& config) {
  std::error_code ignored;
  return fs::is_directory(PathNamedBy(config, "appenddirname"), ignored) ||
         IsThere(PathNamedBy(config, "appendfilename"));
}

// Redis's default is no, though Scoria reports yes.
bool ChoosesAppendOnlyFile(const Config& config) {
  const auto given = config.ignored.find("appendonly");
  return given != config.ignored.end() && EqualsIgnoringCase(given->second, "yes");
}

}  // namespace

void ImportRedisFiles(const Config& config) {
  const std::string path = PathNamedBy(config, "dbfilename");
  if ((!IsThere(path) && !HasAppendOnlyFile(config)) || DataDirectory::HoldsData(config.dir)) return;
  if (HasAppendOnlyFile(config) && (ChoosesAppendOnlyFile(config) || !IsThere(path))) {
    throw ConfigError(
        fmt::format("{} holds Redis's append-only file, which cannot be imported: run SAVE in Redis, and start with "
                    "--appendonly no",
                    Quote(config.dir)));
  }
  Log(LogLevel::kNotice, "Importing {}", Quote(path));
  const StoreOptions options{.directory = config.dir,
                             .databases = static_cast<DbIndex>(config.databases),
                             .tuning = {.memory = config.limits.memory}};
  Log(LogLevel::kNotice, "Imported {} keys", rdb::Import(path, options, config.limits));
}

void WarnOfStaleRdbFile(const Config& config) {
  const std::string path = PathNamedBy(config, "dbfilename");
  if (!IsThere(path)) return;
  Log(LogLevel::kWarning, "{} is never updated, so a copy of it is no backup. Use backup-dir instead.", Quote(path));
}

}  // namespace scoria
