#include <gtest/gtest.h>

#include "protocol/reply.h"
#include "protocol/request_queue.h"
#include "protocol/value.h"

namespace scoria {
namespace {

using namespace std::string_literals;
using Requests = std::vector<std::vector<std::string>>;

Requests Parse(std::string_view bytes, size_t piece_size, const RequestLimits& limits = {}) {
  Requests requests;
  RequestQueue queue;
  for (size_t offset = 0; offset < bytes.size(); offset += piece_size) {
    queue.Append(bytes.substr(offset, piece_size));
    for (; const auto request = queue.Front(limits); queue.Pop())
      requests.emplace_back(request->begin(), request->end());
  }
  return requests;
}

std::string ErrorFor(std::string_view bytes, const RequestLimits& limits = {}) {
  try {
    Parse(bytes, 1000, limits);
    return "";
  } catch (const ProtocolError& error) {
    return error.what();
  }
}

TEST(RequestParser, GivesTheSameRequestsHoweverTheInputIsCut) {
  const std::string input =
      "*3\r\n$3\r\nSET\r\n$0\r\n\r\n$5\r\na\r\n\0b\r\n*0\r\n*-1\r\n\r\nPING\nECHO \"a\\x41\\n\" 'it\\'s'\r\n"s;
  const Requests expected = {{"SET", "", "a\r\n\0b"s}, {"PING"}, {"ECHO", "aA\n", "it's"}};
  for (size_t piece_size = 1; piece_size <= input.size(); ++piece_size) EXPECT_EQ(Parse(input, piece_size), expected);
}

TEST(RequestParser, NamesWhatIsMalformed) {
  EXPECT_EQ(ErrorFor("*x\r\n"), "invalid multibulk length");
  EXPECT_EQ(ErrorFor("*2147483648\r\n"), "invalid multibulk length");
  EXPECT_EQ(ErrorFor("*1\r\n+3\r\n"), "expected '$', got '+'");
  EXPECT_EQ(ErrorFor("*1\r\n$-1\r\n"), "invalid bulk length");
  EXPECT_EQ(ErrorFor("*1\r\n$536870913\r\n"), "invalid bulk length");
  EXPECT_EQ(ErrorFor("GET \"open\r\n"), "unbalanced quotes in request");
  EXPECT_EQ(ErrorFor(std::string(70'000, 'a')), "too big inline request");
  EXPECT_EQ(ErrorFor("*" + std::string(70'000, '1')), "too big mbulk count string");
  EXPECT_EQ(ErrorFor("*1\r\n$" + std::string(70'000, '1')), "too big bulk count string");
}

TEST(RequestParser, RefusesByTheAnnouncedLengthWithoutWaitingForTheBytes) {
  EXPECT_EQ(ErrorFor("*1\r\n$101\r\n", {.max_value_bytes = 100}), "invalid bulk length: maxmemory allows 100 bytes");
  EXPECT_EQ(ErrorFor("*11\r\n", {.authenticated = false}), "unauthenticated multibulk length");
  EXPECT_EQ(ErrorFor("*1\r\n$16385\r\n", {.authenticated = false}), "unauthenticated bulk length");
  EXPECT_EQ(ErrorFor("*2147483647\r\n$536870912\r\nabc"), "");
}

std::string Written(Protocol protocol) {
  std::string bytes;
  Reply reply(bytes, protocol);
  reply.Field("n", INT64_MIN);
  reply.Double(1.5);
  reply.Null();
  reply.Prepend(0, [&] { reply.Map(2); });
  reply.Error("ERR a\r\n+OK");
  return bytes;
}

TEST(Reply, SpeaksEitherProtocolAndKeepsErrorsToOneLine) {
  EXPECT_EQ(Written(Protocol::kResp2), "*4\r\n$1\r\nn\r\n:-9223372036854775808\r\n$3\r\n1.5\r\n$-1\r\n-ERR a  +OK\r\n");
  EXPECT_EQ(Written(Protocol::kResp3), "%2\r\n$1\r\nn\r\n:-9223372036854775808\r\n,1.5\r\n_\r\n-ERR a  +OK\r\n");
}

TEST(Value, IsTakenOnlyOnceAllOfItIsThere) {
  const std::string bytes = Written(Protocol::kResp3);
  const size_t length = bytes.find("-ERR");
  for (size_t size = 0; size <= length; ++size) {
    std::string_view input(bytes.data(), size);
    EXPECT_EQ(TakeValue(input).has_value(), size == length);
    EXPECT_EQ(input.size(), size == length ? 0 : size);
  }
}

}  // namespace
}  // namespace scoria
