// The reference pages are made from the tables. Run these with SCORIA_UPDATE_DOCS=1 to write them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "server/config/setting.h"
#include "server/spec/command_table.h"
#include "tests/support/paths.h"

namespace scoria {
namespace {

constexpr std::string_view kMarker = "<!-- The rest is generated, by tests/unit/reference_test.cc. -->\n";

void ExpectPageEndsWith(const std::string& page, const std::string& generated) {
  const std::string path = SourcePath(page);
  const std::string present = ReadFile(path);
  const std::string wanted = present.substr(0, present.find(kMarker)).append(kMarker) + generated;
  if (std::getenv("SCORIA_UPDATE_DOCS") != nullptr) WriteFile(path, wanted);
  EXPECT_TRUE(ReadFile(path) == wanted) << page << " is stale: run SCORIA_UPDATE_DOCS=1 tools/test -R Reference";
}

std::string Signature(const CommandEntry& command) {
  std::string signature = Uppercase(command.name);
  std::ranges::replace(signature, '|', ' ');
  if (!command.syntax.empty()) signature += ' ';
  for (const char c : command.syntax) signature.append(c == '|', '\\') += c;
  return signature;
}

std::string Names(const Setting& setting) {
  return setting.alias.empty() ? fmt::format("`{}`", setting.name)
                               : fmt::format("`{}` (or `{}`)", setting.name, setting.alias);
}

std::string ListedByReason(Setting::Use use) {
  std::map<std::string_view, std::vector<std::string>> names;
  for (const Setting& setting : AllSettings()) {
    if (setting.use == use) names[setting.help].push_back(Names(setting));
  }
  std::string table = "| Reason | Settings |\n|---|---|\n";
  for (const auto& [reason, settings] : names) table += fmt::format("| {} | {} |\n", reason, fmt::join(settings, ", "));
  return table;
}

TEST(Reference, Commands) {
  std::map<std::string_view, std::string> groups;
  for (const CommandEntry& command : AllCommands()) {
    if (command.run == nullptr || command.name.ends_with("|help") || command.group == "cluster") continue;
    groups[command.group] += fmt::format("| `{}` | {} |\n", Signature(command), command.summary);
  }
  std::string page;
  for (const auto& [group, rows] : groups)
    page += fmt::format("\n## {}\n\n| Command | What it does |\n|---|---|\n{}", group, rows);
  ExpectPageEndsWith("docs/commands.md", page);
}

TEST(Reference, Settings) {
  std::string page = "\n## Settings\n\n| Name | Default | CONFIG SET | Meaning |\n|---|---|---|---|\n";
  for (const Setting& setting : AllSettings()) {
    if (setting.use != Setting::Use::kTakesEffect) continue;
    const std::string usual = setting.value.print({});
    page += fmt::format("| {} | {} | {} | {} |\n", Names(setting), usual.empty() ? "" : '`' + usual + '`',
                        setting.change == Setting::Change::kChangeable ? "yes" : "no", setting.help);
  }
  page += "\n## Accepted, with no effect\n\nThe log names each one that is given.\n\n" +
          ListedByReason(Setting::Use::kIgnored);
  page += "\n## Refused\n\nIgnoring these would mislead, so each takes only its default.\n\n" +
          ListedByReason(Setting::Use::kRefused);
  ExpectPageEndsWith("docs/configuration.md", page);
}

}  // namespace
}  // namespace scoria
