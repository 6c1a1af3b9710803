// Rows that are only on the disk are fetched in batches, and their commands then run on the network thread.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/fake_clock.h"
#include "tests/support/faulty_files.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

class ColdReads : public testing::Test {
 protected:
  static constexpr int kKeys = 20;

  // Each value fills a block of its own.
  static std::string ValueOf(int key) { return std::string(4000, static_cast<char>('a' + key)); }

  ColdReads() {
    for (int key = 0; key < kKeys; ++key) LocalClient(*server_).Run({"SET", std::to_string(key), ValueOf(key)});
    server_.Reopen();
  }

  static void GetAllInOnePipeline(LocalClient& client) {
    std::string requests;
    for (int key = 0; key < kKeys; ++key) {
      const std::string name = std::to_string(key);
      requests += fmt::format("*2\r\n$3\r\nGET\r\n${}\r\n{}\r\n", name.size(), name);
    }
    client.SendBytes(requests);
    for (int key = 0; key < kKeys; ++key) ASSERT_EQ(client.Receive(), Bulk(ValueOf(key)));
  }

  FakeClock clock_;
  FaultyFiles files_;  // Which keeps nothing in the page cache.
  TestServer server_{clock_, "", files_.env()};
};

TEST_F(ColdReads, APipelineIsOneBatchAndIsThenHot) {
  LocalClient client(*server_);
  GetAllInOnePipeline(client);
  EXPECT_EQ(client.batches_of_cold_rows(), 1);
  const uint64_t reads = files_.table_reads();
  GetAllInOnePipeline(client);
  EXPECT_EQ(files_.table_reads(), reads);
  EXPECT_EQ(client.batches_of_cold_rows(), 1);
  EXPECT_EQ(client.trips_to_worker(), 0);
}

TEST_F(ColdReads, ATransactionThatMeetsAColdKeyRunsNothingTwice) {
  LocalClient client(*server_);
  for (const char* const line : {"MULTI", "INCR n", "STRLEN 7"}) client.Run(line);
  EXPECT_EQ(client.Run("EXEC"), Array({Integer(1), Integer(4000)}));
  EXPECT_GT(client.batches_of_cold_rows(), 0);
}

}  // namespace
}  // namespace scoria
