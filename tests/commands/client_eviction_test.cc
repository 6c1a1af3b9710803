#include <gmock/gmock.h>

#include "server/app/background_jobs.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::EndsWith;

class ClientEviction : public CommandTest {
 protected:
  ClientEviction() : CommandTest("--maxmemory 32mb --loglevel nothing") {}

  // One that is part of the way through sending a request.
  std::unique_ptr<LocalClient> NewSender(size_t bytes, std::string_view first = "PING") {
    std::unique_ptr<LocalClient> sender = NewClient();
    sender->Run(first);
    sender->SendBytes("*2\r\n$4\r\nECHO\r\n$4000000\r\n" + std::string(bytes, 'x'));
    return sender;
  }

  bool IsClosed(LocalClient& client) {
    server().jobs().TendClients();
    client.SendBytes("");
    return client.finished();
  }

  std::string Evicted() { return InfoField(Run("INFO"), "evicted_clients"); }
};

TEST_F(ClientEviction, ClosesTheLargestUntilTheRestFitAndSparesNoEvict) {
  const auto spared = NewSender(900'000, "CLIENT NO-EVICT ON");
  const auto small = NewSender(100'000);
  const auto large = NewSender(500'000);
  const auto medium = NewSender(300'000);
  ASSERT_EQ(Run("CONFIG SET maxmemory-clients 1mb"), Ok());
  EXPECT_FALSE(IsClosed(*large));
  ASSERT_EQ(Run("CONFIG SET maxmemory-clients 200kb"), Ok());
  EXPECT_TRUE(IsClosed(*large));
  EXPECT_TRUE(IsClosed(*medium));
  EXPECT_FALSE(IsClosed(*small));
  EXPECT_FALSE(IsClosed(*spared));
  EXPECT_EQ(Evicted(), "2");
}

TEST_F(ClientEviction, CountsAQueuedMultiAndUnreadMessages) {
  ASSERT_EQ(Run("CONFIG SET maxmemory-clients 1%"), Ok());
  const std::string text(400'000, 'x');
  const auto queuer = NewClient();
  queuer->Run("MULTI");
  queuer->Run({"SET", "k", text});
  EXPECT_TRUE(IsClosed(*queuer));
  const auto listener = NewClient();
  listener->Run("SUBSCRIBE news");
  Run({"PUBLISH", "news", text});
  EXPECT_TRUE(IsClosed(*listener));
  EXPECT_EQ(Evicted(), "2");
}

TEST_F(ClientEviction, ThereIsNoLimitByDefault) {
  EXPECT_EQ(Run("CONFIG GET maxmemory-clients").elements.at(1), Bulk("0"));
  EXPECT_FALSE(IsClosed(*NewSender(3'900'000)));
  EXPECT_THAT(Run("CONFIG SET maxmemory-clients 101%").text, EndsWith("must be less or equal to 100"));
  EXPECT_THAT(Run("CONFIG SET maxmemory-clients -1%").text, EndsWith("must be a memory or percent value"));
}

}  // namespace
}  // namespace scoria
