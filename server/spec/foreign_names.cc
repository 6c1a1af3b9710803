#include "server/spec/foreign_names.h"

#include <algorithm>

#include "base/glob.h"
#include "base/text.h"
#include "server/spec/command_table.h"

namespace scoria {

bool IsForeignName(std::string_view name) {
  // clang-format off
  constexpr std::string_view kPatterns[] = {
      // Redis's.
      "@array", "@cms", "@search", "@tdigest", "@timeseries", "@topk", "@vectorset",
      "bf.*", "cf.*", "cms.*", "ft.*", "_ft.*", "search.*", "tdigest.*", "timeseries.*", "topk.*", "ts.*",
      "arcount", "ardel", "ardelrange", "arget", "argetrange", "argrep", "arinfo", "arinsert", "arlastitems", "arlen",
      "armget", "armset", "arnext", "arop", "arring", "arscan", "arseek", "arset",
      "vadd", "vcard", "vdim", "vemb", "vgetattr", "vinfo", "vismember", "vlinks", "vrandmember", "vrange", "vrem",
      "vsetattr", "vsim",
      "hotkeys", "hotkeys|*", "module|load", "module|loadex", "module|unload", "xcfgset", "xidmprecord",
      // Valkey's.
      "client|capa", "client|import-source", "clusterscan", "cluster|cancelslotmigrations", "cluster|flushslot",
      "cluster|getslotmigrations", "cluster|migrateslots", "commandlog", "commandlog|*", "delifeq", "script|show"};
  // clang-format on
  const std::string lowercase = Lowercase(name);
  return FindCommand(name) == nullptr &&
         std::ranges::any_of(kPatterns, [&](std::string_view pattern) { return GlobMatches(pattern, lowercase); });
}

}  // namespace scoria
