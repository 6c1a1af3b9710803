#include "server/app/redis_files.h"

#include <filesystem>

#include "base/text.h"
#include "server/app/append_only_import.h"
#include "server/config/setting.h"
#include "storage/rdb/files.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOwnFolder = "data";

std::string ValueOf(const Config& config, std::string_view setting) {
  return FindSetting(setting)->value.print(config);
}

std::string PathNamedBy(const Config& config, std::string_view setting) {
  return fs::path(config.dir) / ValueOf(config, setting);
}

bool IsThere(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// Since 7.0, Redis keeps several in a folder.
std::vector<std::string> AppendOnlyFiles(const Config& config) {
  const std::string folder = PathNamedBy(config, "appenddirname");
  const std::string manifest = ValueOf(config, "appendfilename") + ".manifest";
  if (IsThere(folder + '/' + manifest)) return AppendOnlyFilesIn(folder, manifest);
  if (IsThere(PathNamedBy(config, "appendfilename"))) return {PathNamedBy(config, "appendfilename")};
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored) || fs::is_empty(folder)) return {};
  throw ConfigError(fmt::format("{} has no file {}", Quote(folder), Quote(manifest)));
}

// Redis's default is no, though Scoria reports yes.
bool ChoosesAppendOnlyFile(const Config& config) {
  const auto given = config.ignored.find("appendonly");
  return given != config.ignored.end() && EqualsIgnoringCase(given->second, "yes");
}

}  // namespace

std::string DefaultDirectory(Config config) {
  if (DataDirectory::HoldsData(kOwnFolder)) return kOwnFolder;
  config.dir = ".";
  const bool is_in_use = DataDirectory::HoldsData(config.dir) || IsThere(PathNamedBy(config, "dbfilename")) ||
                         !AppendOnlyFiles(config).empty();
  return is_in_use ? config.dir : kOwnFolder;
}

void ImportRedisFiles(const Config& config, const Progress& progress) {
  if (DataDirectory::HoldsData(config.dir)) return;
  const std::string path = PathNamedBy(config, "dbfilename");
  if (ChoosesAppendOnlyFile(config) || !IsThere(path)) {
    const bool may_be_cut_short = !EqualsIgnoringCase(ValueOf(config, "aof-load-truncated"), "no");
    const std::vector<std::string> paths = AppendOnlyFiles(config);
    if (!paths.empty()) return ImportAppendOnlyFiles(paths, config, may_be_cut_short, progress);
  }
  if (!IsThere(path)) return;
  Log(LogLevel::kNotice, "Importing {}", Quote(path));
  const StoreOptions options{.directory = config.dir,
                             .databases = static_cast<DbIndex>(config.databases),
                             .tuning = {.memory = config.limits.memory}};
  Log(LogLevel::kNotice, "Imported {} keys", rdb::Import({path}, options, config.limits, progress));
}

}  // namespace scoria
