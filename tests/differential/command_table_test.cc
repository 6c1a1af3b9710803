// Compares COMMAND with Redis's. docs/differences.md must name every exception.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/glob.h"
#include "base/text.h"
#include "tests/differential/comparison.h"
#include "tests/support/command_test.h"
#include "tests/support/process.h"

namespace scoria {
namespace {

using testing::IsEmpty;

// By names such as "CONFIG GET".
using Descriptions = std::map<std::string, Value>;

void AddDescriptions(const Value& commands, Descriptions& all) {
  for (const Value& command : commands.elements) {
    std::string name = Uppercase(command.elements[0].text);
    std::ranges::replace(name, '|', ' ');
    all[name] = command;
    AddDescriptions(command.elements[9], all);
  }
}

Descriptions DescriptionsFrom(RedisClient& client) {
  Descriptions all;
  AddDescriptions(client.Run("COMMAND"), all);
  return all;
}

// The patterns between backquotes, in the table under a heading of docs/differences.md.
Words DocumentedUnder(const std::string& heading) {
  const std::string page = ReadFile(SourcePath("docs/differences.md"));
  const size_t table = page.find("\n|", page.find(heading));
  const size_t end = page.find("\n\n", table);
  Words patterns;
  for (size_t open = page.find('`', table); open < end; open = page.find('`', page.find('`', open + 1) + 1)) {
    patterns.push_back(page.substr(open + 1, page.find('`', open + 1) - open - 1));
  }
  return patterns;
}

void ExpectSurplusIsDocumented(const Descriptions& more, const Descriptions& fewer, const std::string& heading) {
  const Words patterns = DocumentedUnder(heading);
  std::set<std::string> unused(patterns.begin(), patterns.end());
  for (const auto& entry : more) {
    if (fewer.contains(entry.first)) continue;
    const auto match = std::ranges::find_if(patterns, [&](const auto& glob) { return GlobMatches(glob, entry.first); });
    if (match == patterns.end()) ADD_FAILURE() << entry.first << " is not under " << heading;
    else unused.erase(*match);
  }
  EXPECT_THAT(unused, IsEmpty()) << heading;
}

// The arity, flags, positions of keys and categories, less the differences that the last part of the page gives.
std::string Essentials(const std::string& name, const Value& description) {
  Words flags = SortedTexts(description.elements[2]);
  std::erase_if(flags, [&](const std::string& flag) {
    if (flag == "denyoom") return name.ends_with("SUBSCRIBE");
    if (flag == "movablekeys") return name == "SORT_RO";
    return flag == "no_async_loading" || flag == "no_mandatory_keys" || flag == "asking";
  });
  const auto& fields = description.elements;
  Value essentials = Array({fields[1], BulkArray(flags), BulkArray(SortedTexts(fields[6]))});
  essentials.elements.insert(essentials.elements.end(), &fields[3], &fields[6]);
  return ToString(essentials);
}

using CommandTable = CommandTest;

TEST_F(CommandTable, IsRedissButForWhatTheDocsList) {
  const char* const redis_program = std::getenv("SCORIA_TEST_REDIS");
  if (redis_program == nullptr) GTEST_SKIP() << "SCORIA_TEST_REDIS does not name a redis-server 8.8";
  const Descriptions theirs = DescriptionsFrom(*ServerProcess({redis_program}).Connect());
  const Descriptions ours = DescriptionsFrom(client());
  ExpectSurplusIsDocumented(theirs, ours, "## Missing");
  ExpectSurplusIsDocumented(ours, theirs, "## Added");
  for (const auto& [name, description] : ours) {
    if (!theirs.contains(name)) continue;
    EXPECT_EQ(Essentials(name, description), Essentials(name, theirs.at(name))) << name;
  }
}

TEST(SameAsRedis, WithoutClusterMode) {
  CompareWithRedis({.patterns = {{"CLUSTER (INFO|NODES|SLOTS|SHARDS|HELP|KEYSLOT $key|MYID|RESET|nothing)"},
                                 {"(READONLY|READWRITE|ASKING|TRIMSLOTS RANGES 1 0 5)"}},
                    .commands = 100});
}

}  // namespace
}  // namespace scoria
