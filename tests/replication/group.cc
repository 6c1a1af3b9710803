#include "tests/replication/group.h"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "base/text.h"

namespace scoria {
namespace {

constexpr std::string_view kPatterns[] = {
    "SET (s|t) $value [EX 100000|PX 20|KEEPTTL]",
    "(APPEND (s|t) $value|SETRANGE (s|t) (0|5000|20000) $value|SETBIT t (7|90000) 1|BITOP XOR u s t)",
    "(INCR n|INCR n|INCRBYFLOAT r 0.5|GETEX s EX 200000|GETDEL t|MSET s $value t $value)",
    "(HSET h {$member $value}|HSET h {$member $value}|HDEL h $member|HINCRBY h n 3|HINCRBYFLOAT h r 1.5)",
    "(LPUSH|RPUSH) l {$value}",
    "(LPOP l|BRPOP l 0.001|LTRIM l 1 -2|LSET l 1 $value|LMOVE l m LEFT RIGHT|LREM m 1 $value|SORT e ALPHA STORE m)",
    "(SADD|SADD|SREM) (e|f) {$member}",
    "(SPOP e [2]|SMOVE e f $member|SUNIONSTORE f e f|ZUNIONSTORE y 2 z e)",
    "ZADD z {$index $member}",
    "(ZREM z $member|ZPOPMIN z|ZINCRBY z 0.25 $member|ZREMRANGEBYRANK z 0 1|GEOADD g 1 2 $member)",
    "XADD x [MAXLEN [~] 20] * $member $value",
    "(XGROUP CREATE x group 0 MKSTREAM|XREADGROUP GROUP group (ann|bo) COUNT 2 STREAMS x >|XAUTOCLAIM x group bo 0 0)",
    "(PFADD p {$member} {$member}|PFCOUNT p|PFMERGE q p)",
    "(COPY $key copy REPLACE|RENAME $key renamed|MOVE $key 1|EXPIRE $key 300000|PEXPIRE $key 20|PERSIST $key|DEL $key)",
    "(EVAL $script 1 log $member|PUBLISH news $value|SELECT (0|0|1|2)|(PING|PING|SWAPDB 0 1|FLUSHDB))",
};

constexpr std::string_view kNewestPatterns[] = {
    "(HEXPIRE h 100000 FIELDS #{$member}|HPEXPIRE h 20 FIELDS 1 $member|HPERSIST h FIELDS 1 $member)",
    "(HSETEX h EX 100000 FIELDS 1 $member $value|HGETDEL h FIELDS 1 $member|MSETEX 2 s a t b EX 100000|DELEX s IFEQ v)",
    "XADD x (IDMP producer $member|IDMPAUTO producer) * f $value",
};

Vocabulary WriterVocabulary() {
  Words members;
  for (int i = 0; i < 200; ++i) members.push_back(i % 50 == 0 ? std::string(70 + i, 'L') : fmt::format("m{}", i));
  return {{"key", {"s", "t", "h", "l", "e", "f", "z", "x", "p"}},
          {"member", members},
          {"value", {"", "v", "v", "17", "\r\n\xff", std::string(300, 'a'), std::string(9000, 'c')}},
          {"script", {"redis.call('RPUSH', KEYS[1], ARGV[1]); return redis.call('INCR', 'scripts')"}}};
}

std::string GroupsOf(RedisClient& node, const std::string& key) {
  std::string text;
  for (const Value& group : node.Run({"XINFO", "GROUPS", key}).elements) {
    const std::string& name = FieldOf(group, "name").text;
    text += name + FieldOf(group, "last-delivered-id").text;
    for (const Value& entry : node.Run({"XPENDING", key, name, "-", "+", "100000"}).elements) {
      text += fmt::format(" {} {} {}", entry.elements[0].text, entry.elements[1].text, entry.elements[3].integer);
    }
  }
  return text;
}

std::string ValueOf(RedisClient& node, const std::string& key) {
  const std::string type = node.Run({"TYPE", key}).text;
  const auto show = [&](const Words& command) { return type + ToString(node.Run(command)); };
  if (type == "string") return Quote(node.Run({"GET", key}).text);
  if (type == "list") return show({"LRANGE", key, "0", "-1"});
  if (type == "zset") return show({"ZRANGE", key, "0", "-1", "WITHSCORES"});
  if (type == "set") return ToString(BulkArray(SortedTexts(node.Run({"SMEMBERS", key}))));
  if (type == "stream") return show({"XRANGE", key, "-", "+"}) + GroupsOf(node, key);
  std::string text = type;
  for (const std::string& field : SortedTexts(node.Run({"HKEYS", key}))) {
    const Value deadline = node.Run({"HPEXPIRETIME", key, "FIELDS", "1", field});
    text += fmt::format(" {}={}@{}", field, Quote(node.Run({"HGET", key, field}).text),
                        deadline.elements.empty() ? -1 : deadline.elements[0].integer);
  }
  return text;
}

Words WithFlags(const std::string& program, const std::string& flags) {
  return SplitWords(Quote(program) + ' ' + flags).value_or(Words());
}

}  // namespace

Node::Node(const Words& command, std::string password) : server_(command), password_(std::move(password)) {}

Value Node::Run(std::string_view line) { return Run(SplitWords(line).value()); }

Value Node::Run(const Words& words) {
  for (int tries = runs_again_ ? 5 : 1;;) {
    try {
      return client().Run(words);
    } catch (const std::runtime_error&) {
      client_.reset();
      if (--tries == 0) throw;
    }
  }
}

std::unique_ptr<SocketClient> Node::Connect() const {
  std::unique_ptr<SocketClient> client = server_.Connect();
  if (!password_.empty()) client->Run({"AUTH", password_});
  return client;
}

SocketClient& Node::client() {
  if (!client_) client_ = Connect();
  return *client_;
}

void Node::Kill() {
  client_.reset();
  process().Signal(SIGKILL);
  process().Wait();
}

Words Scoria(std::string_view flags) {
  return WithFlags(ProgramPath("scoria-server"), fmt::format("--maxmemory 128mb {}", flags));
}

Words Redis(const std::string& program, std::string_view flags) {
  return WithFlags(program, fmt::format("--save '' --repl-diskless-sync-delay 0 --repl-backlog-size 64mb {}", flags));
}

std::string NewestRedis() {
  const char* const program = std::getenv("SCORIA_TEST_REDIS");
  return program != nullptr ? program : "";
}

std::string NewestValkey() {
  const char* const program = std::getenv("SCORIA_TEST_VALKEY");
  return program != nullptr ? program : "";
}

// Debian's redis-tools has the server too: one program does all the jobs, and goes by the name that it is run under.
std::string DebiansRedis(const TempDirectory& folder) {
  std::filesystem::create_symlink("/usr/bin/redis-check-rdb", folder / "redis-server");
  return folder / "redis-server";
}

Writer::Writer(uint64_t seed, bool newest)
    : generator_(seed, WriterVocabulary()), patterns_(std::begin(kPatterns), std::end(kPatterns)) {
  if (newest) patterns_.insert(patterns_.end(), std::begin(kNewestPatterns), std::end(kNewestPatterns));
}

void Writer::Write(RedisClient& client, int commands) {
  int sent = 0;
  const auto send = [&](const Words& command) { client.Send(command), ++sent; };
  const auto send_any = [&] { send(generator_.Expand(patterns_[generator_.Below(patterns_.size())])); };
  while (sent < commands) {
    const bool in_multi = generator_.Below(10) == 0;
    if (in_multi) send({"MULTI"}), send_any(), send_any();
    send_any();
    if (in_multi) send({"EXEC"});
  }
  for (; sent > 0; --sent) client.Receive();
}

std::map<std::string, std::string> ContentsOf(RedisClient& node) {
  std::map<std::string, std::string> contents = {{"functions", ToString(node.Run("FUNCTION LIST WITHCODE"))}};
  for (const char* const db : {"2", "1", "0"}) {
    node.Run(Words{"SELECT", db});
    for (const std::string& key : SortedTexts(node.Run("KEYS *"))) {
      contents[db + Quote(key)] = fmt::format("{} {}", node.Run({"PEXPIRETIME", key}).integer, ValueOf(node, key));
    }
  }
  return contents;
}

void CatchUp(Node& replica, Node& primary) {
  const uint64_t wanted = std::stoull(primary.Info("master_repl_offset"));
  ASSERT_TRUE(Eventually([&] {
    if (replica.Info("master_link_stopped") == "1") throw std::runtime_error(replica.Info("master_link_error"));
    return replica.Info("master_link_status") == "up" && std::stoull(replica.Info("slave_repl_offset")) >= wanted;
  })) << replica.process().output();
}

// The writer's short deadlines must have passed first, or the two would be read on either side of one.
void ExpectCopy(Node& replica, Node& primary) {
  primary.Run("BLPOP nothing 0.03");
  CatchUp(replica, primary);
  const auto expected = ContentsOf(primary);
  auto found = ContentsOf(replica);
  for (const auto& [key, value] : expected) EXPECT_EQ(found[key], value) << key;
  EXPECT_EQ(found.size(), expected.size());
}

void ExpectSound(Node& node) {
  node.client().Send("SHUTDOWN");
  ASSERT_EQ(node.process().Wait(), 0) << node.process().output();
  node.Kill();
  Process check({ProgramPath("scoria-admin"), "check", "--dir", node.directory().path()});
  EXPECT_EQ(check.Wait(), 0) << check.output();
}

}  // namespace scoria
