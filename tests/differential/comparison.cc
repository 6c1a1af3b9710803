#include "tests/differential/comparison.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "base/text.h"
#include "tests/support/process.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

constexpr int kCommandsBetweenRestarts = 1000;
constexpr size_t kDamageOneIn = 10;
constexpr size_t kCommandsShown = 12;

constexpr const char* kUsualThresholds = "hash-max-listpack-entries 128";
constexpr const char* kTinyThresholds =
    "hash-max-listpack-entries 3 set-max-listpack-entries 3 set-max-intset-entries 4 zset-max-listpack-entries 3 "
    "list-max-listpack-size 3";

struct Variant {
  const char* protocol;
  const char* thresholds;
  const char* hot_tier_size;
};
constexpr Variant kVariants[] = {{"2", kUsualThresholds, "auto"},
                                 {"3", kTinyThresholds, "0"},
                                 {"2", kTinyThresholds, "32kb"},
                                 {"3", kUsualThresholds, "0"}};

// How to read all of a value of each type.
const std::map<std::string, Pattern> kReaders = {
    {"string", {"GET $"}},
    {"hash", {"HGETALL $", UnorderedPairs}},
    {"list", {"LRANGE $ 0 -1"}},
    {"set", {"SMEMBERS $", Unordered}},
    {"zset", {"ZRANGE $ 0 -1 WITHSCORES"}},
    {"stream", {"XRANGE $ - +"}},
};

bool Precedes(const Value& a, const Value& b) {
  return std::pair(ToString(a), a.text) < std::pair(ToString(b), b.text);
}

constexpr std::string_view kListen = "PSUBSCRIBE *";

// The channel and text of each message since the last call. The answer to a PING marks their end.
Value TakeEvents(RedisClient& listener) {
  Value events = Array({});
  for (Value message = listener.Run("PING"); message.elements.size() == 4; message = listener.Receive()) {
    events.elements.push_back(Bulk(message.elements[2].text + " " + message.elements[3].text));
  }
  // Misses come in the order of a collection's members, which is each server's own.
  const auto is_miss = [](const Value& event) { return event.text.find(":keymiss ") != std::string::npos; };
  std::sort(events.elements.begin(), std::ranges::find_if_not(events.elements, is_miss), Precedes);
  return events;
}

// Scoria and Redis, kept in step.
class Pair {
 public:
  Pair(const char* redis_program, const Variant& variant)
      : variant_(variant),
        redis_({redis_program, "--save", ""}),
        theirs_(redis_.Connect()),
        their_events_(redis_.Connect()),
        scoria_(Clock::System(), fmt::format("--hot-tier-size {}", variant.hot_tier_size)) {
    their_events_->Run(kListen);
    Connect();
  }

  // Returns Redis's reply.
  Value Compare(const Words& command, const Normaliser& normalise = {}) {
    Remember(command);
    Value expected = theirs_->Run(command);
    Value actual = ours_->Run(command);
    if (normalise) {
      normalise(expected);
      normalise(actual);
    }
    if (actual != expected) Fail("replies", expected, actual);
    const Value expected_events = TakeEvents(*their_events_);
    const Value actual_events = TakeEvents(*our_events_);
    if (actual_events != expected_events) Fail("events", expected_events, actual_events);
    return expected;
  }

  void CompareContents() {
    for (const char* db : {"2", "1", "0"}) {
      Compare({"SELECT", db});
      Compare({"DBSIZE"});
      for (const Value& key : Compare({"KEYS", "*"}, Unordered).elements) {
        const Pattern& reader = kReaders.at(Compare({"TYPE", key.text}).text);
        Words command = SplitWords(reader.text).value();
        command[1] = key.text;
        Compare(command, reader.normalise);
        Compare({"EXPIRETIME", key.text}, [](Value& reply) { reply.integer = reply.integer < 0 ? -1 : 0; });
      }
    }
  }

  void RestartScoria() {
    ours_.reset();
    our_events_.reset();
    scoria_.Reopen();
    Connect();
    Compare({"SELECT", "0"});
  }

 private:
  void Connect() {
    ours_ = std::make_unique<LocalClient>(*scoria_);
    our_events_ = std::make_unique<LocalClient>(*scoria_);
    our_events_->Run(kListen);
    Compare({"CONFIG", "SET", "notify-keyspace-events", "AEmnocSTIV"});
    Compare({"HELLO", variant_.protocol},
            [](Value& reply) { reply.elements.resize(reply.elements.size() > 2 ? 2 : 0); });
    Compare(SplitWords(fmt::format("CONFIG SET {}", variant_.thresholds)).value());
  }

  void Remember(const Words& command) {
    std::string& line = recent_.emplace_back();
    for (const std::string& word : command) line += " " + ToString(Bulk(word)).substr(1);
    if (recent_.size() > kCommandsShown) recent_.pop_front();
  }

  [[noreturn]] void Fail(std::string_view what, const Value& expected, const Value& actual) const {
    std::string story;
    for (const std::string& line : recent_) story += line + "\n";
    throw std::runtime_error(fmt::format("the {} differ, in RESP{} with {}, after\n{}Redis:  {}\nScoria: {}", what,
                                         variant_.protocol, variant_.thresholds, story, ToString(expected),
                                         ToString(actual)));
  }

  const Variant& variant_;
  ServerProcess redis_;
  std::unique_ptr<RedisClient> theirs_;
  std::unique_ptr<RedisClient> their_events_;
  TestServer scoria_;
  std::unique_ptr<RedisClient> ours_;
  std::unique_ptr<RedisClient> our_events_;
  std::deque<std::string> recent_;
};

}  // namespace

void Unordered(Value& reply) { std::ranges::sort(reply.elements, Precedes); }

void UnorderedPairs(Value& reply) {
  std::vector<Value> pairs;
  for (size_t i = 0; i + 1 < reply.elements.size(); i += 2)
    pairs.push_back(Array({reply.elements[i], reply.elements[i + 1]}));
  reply.elements = std::move(pairs);
  Unordered(reply);
}

void ShapeOnly(Value& reply) {
  if (reply.kind != Value::Kind::kError) reply.text.clear();
  reply.integer = 0;
  std::ranges::for_each(reply.elements, ShapeOnly);
}

Normaliser RoundedTo(int64_t unit) {
  return [unit](Value& reply) {
    if (reply.integer > 0) reply.integer = reply.integer / unit + (reply.integer % unit > unit / 2);
    std::ranges::for_each(reply.elements, RoundedTo(unit));
  };
}

Normaliser ScanPage(const Normaliser& elements) {
  return [elements](Value& reply) {
    if (reply.elements.size() == 2) elements(reply.elements[1]);
  };
}

void CompareWithRedis(const CommandFamilySpec& family) {
  const char* const redis_program = std::getenv("SCORIA_TEST_REDIS");
  if (redis_program == nullptr) GTEST_SKIP() << "SCORIA_TEST_REDIS does not name a redis-server 8.8";
  const char* const seed = std::getenv("SCORIA_TEST_SEED");
  Generator generator(seed == nullptr ? 1 : std::stoull(seed), family.vocabulary);

  for (const Variant& variant : kVariants) {
    Pair servers(redis_program, variant);
    for (int done = 1; done <= family.commands; ++done) {
      const Pattern& pattern = family.patterns[generator.Below(family.patterns.size())];
      Words command = generator.Expand(pattern.text);
      if (pattern.may_damage && generator.Below(kDamageOneIn) == 0) generator.Damage(command);
      servers.Compare(command, pattern.normalise);
      if (done % (kCommandsBetweenRestarts / 5) != 0) continue;
      for (const std::string& line : family.before_looking) servers.Compare({line});
      if (done % kCommandsBetweenRestarts == 0) servers.RestartScoria();
      servers.CompareContents();
    }
  }
}

}  // namespace scoria
