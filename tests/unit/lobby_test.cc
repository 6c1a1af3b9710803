#include "server/net/lobby.h"

#include <gmock/gmock.h>

#include "server/config/config.h"

namespace scoria {
namespace {

// What a client hears if it sends PING while the data is loading.
std::string LobbysAnswer(const Config& config, const Peer& peer) {
  asio::io_context events;
  std::array<int, 2> ends{};
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const asio::generic::stream_protocol protocol(AF_UNIX, 0);
  Socket client(events.get_executor(), protocol, ends[0]);
  client.send(asio::buffer(std::string_view("PING\r\n")));
  client.shutdown(Socket::shutdown_send);

  Loading loading;
  Lobby lobby(config, loading);
  lobby.Admit(NewPlainTransport(Socket(events.get_executor(), protocol, ends[1])), peer, /*is_tls=*/false);
  events.run();
  std::array<char, 256> answer{};
  std::error_code closed;
  return {answer.data(), client.read_some(asio::buffer(answer), closed)};
}

TEST(Lobby, ProtectedModeHoldsWhileTheDataLoads) {
  Config config;
  EXPECT_THAT(LobbysAnswer(config, {.is_local = true}), testing::StartsWith("-LOADING"));
  EXPECT_EQ(LobbysAnswer(config, {.is_local = false}), "");
  config.requirepass = "secret";
  EXPECT_THAT(LobbysAnswer(config, {.is_local = false}), testing::StartsWith("-LOADING"));
}

}  // namespace
}  // namespace scoria
