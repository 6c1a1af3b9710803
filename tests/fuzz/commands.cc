// The input is a client's session, a line at a time: an inline command or, after a "!", a Lua script. Every reply must
// be RESP, the server must carry on, and it must hold nothing for the client once that has gone.
#include <algorithm>
#include <future>
#include <random>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "server/clients/clients.h"
#include "server/commands/families.h"
#include "server/exec/running_scripts.h"
#include "server/spec/command_table.h"
#include "tests/support/fake_clock.h"
#include "tests/support/test_server.h"

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

namespace scoria {
namespace {

using namespace std::chrono_literals;

// Nothing may reach another server or a file, nor change what the next input meets. Tiny limits let short inputs reach
// both backings.
constexpr std::string_view kFlags =
    "--maxmemory 32mb --loglevel nothing --proto-max-bulk-len 1mb --notify-keyspace-events AKE "
    "--user default on nopass ~* &* +@all -@admin -migrate --hash-max-listpack-entries 3 --set-max-listpack-entries 3 "
    "--set-max-intset-entries 3 --zset-max-listpack-entries 3 --list-max-listpack-size 3 --stream-node-max-entries 2";

// ---- Running an input ----

void RunSession(Server& server, FakeClock& clock, std::string_view input) {
  std::istringstream lines{std::string(input)};
  std::optional<LocalClient> client(server);
  for (std::string line; std::getline(lines, line); clock.Advance(400ms)) {
    const Words words = line.starts_with('!') ? Words{"EVAL", line.substr(1), "1", "list", "argument"}
                                              : SplitWords(line).value_or(Words());
    if (words.empty()) continue;
    client->Send(words);
    int replies = 0;
    while (client->TryReceive()) ++replies;
    if (replies == 0 || client->finished()) client.emplace(server);  // It has blocked, say.
  }
}

void Fuzz(std::string_view input) {
  static FakeClock clock;
  static TestServer server(clock, kFlags);
  auto session = std::async(std::launch::async, [&] { RunSession(*server, clock, input); });
  const bool is_endless = session.wait_for(1s) == std::future_status::timeout;
  if (is_endless) server->runtime().running_scripts.Stop();
  session.get();
  if (server->runtime().clients.registry.memory().bytes() != 0) std::abort();
  if (is_endless) server.Reopen();
  for (const char* const line : {"FLUSHALL", "FUNCTION FLUSH", "SCRIPT FLUSH"}) {
    if (LocalClient(*server).Run(line).text != "OK") std::abort();
  }
}

// ---- Making one. Changing bytes at random seldom gets past a parser, so most changes are of whole lines. ----

// clang-format off
const Words kKeys = {"text", "number", "list", "set", "integers", "zset", "hash", "timed-hash", "stream", "json",
                     "missing"};
const Words kWords = {"0", "1", "1", "2", "3", "-1", "-2", "100", "70000", "2147483648", "9223372036854775807",
                      "-9223372036854775808", "0.5", "-inf", "1e308", "a", "b", "''", "*", "-", "+", "$", ">", "(1", "[a",
                      "1-1", "2-0", "u8", "i64", "km", "group", "\"\\xff\\x00\"", std::string(300, 'L')};
const Words kLuaFunctions = {
    "redis.call", "redis.pcall", "redis.log", "redis.setresp", "redis.sha1hex", "redis.error_reply", "redis.status_reply",
    "redis.acl_check_cmd", "cjson.encode", "cjson.decode", "cjson.encode_sparse_array", "cjson.decode_array_with_array_mt",
    "cmsgpack.pack", "cmsgpack.unpack", "cmsgpack.unpack_one", "cmsgpack.unpack_limit", "struct.pack", "struct.unpack",
    "struct.size", "bit.tohex", "bit.lshift", "string.rep", "string.format", "string.find", "string.gsub", "string.byte",
    "table.concat", "table.insert", "table.remove", "table.sort", "math.random", "unpack", "select", "tostring", "tonumber",
    "pcall", "xpcall", "error", "loadstring", "load", "rawset", "setmetatable", "pairs", "coroutine.wrap", "collectgarbage"};
const Words kLuaValues = {
    "nil", "true", "0", "1", "3", "-1", "0/0", "1/0", "2^31", "-2^31", "2^63", "0.5", "''", "'a'", "'%s%d'", "'(a-)%1'",
    "'>!4i3c0sd'", "'[[],{\"a\":null}]'", "'\\147\\1\\219\\255'", "'get'", "'lrange'", "KEYS[1]", "ARGV", "{}", "_G",
    "{1, {2}, [9] = 3}", "{ok = 'a'}", "{err = 1}", "{map = {a = 1}}", "{double = 1}", "cjson.null", "('x'):rep(9000)"};
// clang-format on

class LineMaker {
 public:
  explicit LineMaker(unsigned seed) : random_(seed) {}

  size_t Below(size_t bound) { return random_() % bound; }
  std::string NewLine() { return Below(4) == 0 ? "!return " + NewLuaCall() : NewCommand(); }

 private:
  const std::string& Pick(const Words& words) { return words[Below(words.size())]; }

  std::string NewLuaCall() {
    std::string call = Pick(kLuaFunctions) + '(';
    for (size_t left = Below(4); left > 0; --left) {
      call += (Below(5) == 0 ? NewLuaCall() : Pick(kLuaValues)) + (left > 1 ? ", " : "");
    }
    return call + ')';
  }

  // Follows the command's line of syntax, loosely: a word in capitals is itself, and any other stands for a value.
  std::string NewCommand() {
    const CommandEntry& command = *std::next(AllCommands().begin(), Below(AllCommands().size()));
    std::string line = Uppercase(command.name);
    std::ranges::replace(line, '|', ' ');
    std::istringstream words{std::string(command.syntax)};
    size_t start = line.size();  // Of the latest choice.
    bool is_wanted = true;
    for (std::string word; words >> word;) {
      if (word.starts_with('[') || word.starts_with('<')) {
        start = line.size();
        is_wanted = word[0] == '<' || Below(3) == 0;
      }
      if (word == "|" && (is_wanted = line.size() > start && Below(2) == 0)) line.resize(start);
      const bool ends_choice = word.ends_with(']') || word.ends_with('>');
      std::erase_if(word, [](char c) { return std::string_view("|<>[].").find(c) != std::string_view::npos; });
      if (!std::exchange(is_wanted, is_wanted || ends_choice) || word.empty() || Below(24) == 0) continue;
      const bool is_key = word == "key" || word == "source" || word == "destination";
      line += ' ' + (word == Uppercase(word) ? word : Pick(is_key ? kKeys : kWords));
    }
    return line;
  }

  std::minstd_rand random_;
};

size_t Mutate(char* data, size_t size, size_t max_size, unsigned seed) {
  LineMaker maker(seed);
  std::string input(data, size);
  for (size_t lines = maker.Below(8); lines > 0; --lines) {
    input.insert(input.rfind('\n', maker.Below(input.size() + 1)) + 1, maker.NewLine() + '\n');
  }
  return input.size() == size ? LLVMFuzzerMutate(data, size, max_size) : input.copy(data, max_size);
}

}  // namespace
}  // namespace scoria

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  scoria::InstallAllCommands();
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  return scoria::Mutate(data, size, max_size, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  scoria::Fuzz({data, size});
  return 0;
}
