#include <fmt/core.h>

#include "tests/replication/group.h"

namespace scoria {
namespace {

TEST(JsonReplica, IsSentFewBytesForASmallEditOfALargeDocument) {
  Node primary(Scoria());
  Node replica(Scoria("--replicaof 127.0.0.1 " + primary.port()));
  CatchUp(replica, primary);
  std::string records;
  for (int i = 0; i < 3000; ++i) records += fmt::format(R"({{"n":{},"s":"{:x}"}},)", i, i * 2'654'435'761ULL * 40'503);
  primary.Run({"JSON.SET", "k", "$",
               fmt::format(R"({{"first":1,"a":[{0}0],"b":[{0}0],"s":"{1}"}})", records, std::string(50'000, 's'))});
  const auto bytes_for = [&](const Words& edit) {
    const int64_t offset = std::stoll(primary.Info("master_repl_offset"));
    EXPECT_NE(primary.Run(edit).kind, Value::Kind::kError) << edit[0];
    return std::stoll(primary.Info("master_repl_offset")) - offset;
  };
  for (const Words& edit : std::vector<Words>{{"JSON.SET", "k", "$.a[10].s", R"("longer than what was there before")"},
                                              {"JSON.NUMMULTBY", "k", "$.b[1500].n", "1000"},
                                              {"JSON.ARRINSERT", "k", "$.a", "0", "true"},
                                              {"JSON.ARRAPPEND", "k", "$.a", "false"},
                                              {"JSON.DEL", "k", "$.b[700]"},
                                              {"JSON.MERGE", "k", "$.b[2000]", R"({"n":null,"t":1})"},
                                              {"JSON.STRAPPEND", "k", "$.s", R"("more")"}}) {
    EXPECT_LT(bytes_for(edit), 300) << edit[0];
  }
  // The last member moves into the gap, and only the chunks at its ends are written.
  EXPECT_LT(bytes_for({"JSON.DEL", "k", "$.first"}), 16'000);
  CatchUp(replica, primary);
  EXPECT_TRUE(replica.Run("JSON.GET k") == primary.Run("JSON.GET k"));
  ExpectSound(replica);
}

}  // namespace
}  // namespace scoria
