// Documents that are cut into chunks, and documents that come and go by DUMP and RDB.
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "encoding/rdb/format.h"
#include "encoding/rdb/module.h"
#include "encoding/rdb/payload.h"
#include "storage/rdb/files.h"
#include "tests/support/check_store.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using Model = nlohmann::ordered_json;

class LargeJson : public CommandTest {
 protected:
  LargeJson() : CommandTest("--maxmemory 32mb") {}

  static std::string Records(int count) {
    std::string json = "[";
    for (int i = 0; i < count; ++i) json += fmt::format(R"({{"n":{},"s":"{:.>80}"}},)", i, i);
    json.back() = ']';
    return json;
  }

  Value Restore(uint64_t encoding, std::string_view document) {
    std::string body;
    rdb::Output out([&](std::string_view piece) { body += piece; });
    out.U8(rdb::Type::kModule);
    out.Length(rdb::ModuleId("ReJSON-RL", encoding));
    rdb::WriteModuleString(out, document);
    out.Length(rdb::kModuleEnd);
    out.Flush();
    const Value reply = Run({"RESTORE", "k", "0", rdb::SealPayload(body, rdb::kNewestVersion), "REPLACE"});
    return reply == Ok() ? Run("JSON.GET k") : reply;
  }
};

TEST_F(LargeJson, OnlyAWalkOfTheWholeDocumentLeavesTheNetworkThread) {
  ASSERT_EQ(Run({"JSON.SET", "k", "$", Records(10'000)}), Ok());
  EXPECT_EQ(client().trips_to_worker(), 1);
  EXPECT_EQ(Run("JSON.GET k $[9876].n"), Bulk("[9876]"));
  EXPECT_EQ(Run("JSON.NUMINCRBY k [-2].n 2"), Bulk("10000"));
  EXPECT_EQ(Run("JSON.ARRAPPEND k . 1"), Integer(10'001));
  EXPECT_EQ(client().trips_to_worker(), 1);
  EXPECT_EQ(Run("JSON.GET k $[?(@.n>9999)].n"), Bulk("[10000]"));
  EXPECT_EQ(client().trips_to_worker(), 2);
}

TEST_F(LargeJson, NoEditOutgrowsTheBudget) {
  ASSERT_EQ(Run({"JSON.SET", "k", "$", Records(100)}), Ok());
  EXPECT_THAT(Run({"JSON.SET", "k", "$[*].s", '"' + std::string(100'000, 'x') + '"'}).text,
              HasSubstr("the document would be larger than the 4194304 bytes"));
  EXPECT_THAT(Run({"JSON.GET", "k", "INDENT", std::string(100'000, ' ')}).text, HasSubstr("reply would be larger"));
  EXPECT_EQ(Run("JSON.GET k"), Bulk(Records(100)));
}

TEST_F(LargeJson, APatternIsHeldOnlyWhileItIsInUse) {
  Run({"JSON.SET", "k", "$", R"(["ab","c"])"});
  Words command(500, "k");
  command.front() = "JSON.MGET";
  command.back() = "$[?(@=~'^a.$')]";
  EXPECT_EQ(Run(command), BulkArray(Words(498, R"(["ab"])")));

  std::string classes;
  for (int i = 0; i < 5000; ++i) classes += R"(\\pL)";
  EXPECT_THAT(Run({"JSON.GET", "k", "$[?(@=~'" + classes + "')]"}).text, HasSubstr("steps that are allowed"));
}

TEST_F(LargeJson, GoesOutAsTextAndComesBack) {
  const std::string large = Records(300);
  ASSERT_EQ(Restore(3, large), Bulk(large));
  const std::string dumped = Run("DUMP k").text;
  EXPECT_THAT(dumped, testing::StartsWith(absl::HexStringToBytes("07"
                                                                 "81"
                                                                 "45e25238df912c03"
                                                                 "05")));
  ASSERT_EQ(Run({"RESTORE", "copy", "0", dumped}), Ok());

  const Limits limits;
  rdb::Export(server().store(), limits, directory() / "out.rdb");
  Run("FLUSHALL");
  const std::string file = ReadFile(directory() / "out.rdb");
  rdb::Input in(file, limits.memory.one_value());
  rdb::Load(server().store(), limits, in, rdb::DueKeys::kLeftOut);
  EXPECT_EQ(Run("JSON.MGET k copy ."), BulkArray({large, large}));
  EXPECT_THAT(CheckStore(server().store()), IsEmpty());
}

TEST_F(LargeJson, ComesInAsCbor) {
  for (const auto& [hex, json] : std::initializer_list<std::pair<const char*, const char*>>{
           {"a2616183f4f5f6620a22a0", R"({"a":[false,true,null],"\n\"":{}})"},
           {"8417381b1bffffffffffffffff3b7fffffffffffffff", "[23,-28,18446744073709551615,-9223372036854775808]"},
           {"84f93c00f934cdfa47c35000fb3ff199999999999a", "[1.0,0.300048828125,100000.0,1.1]"},
           {"d8404201ff", "[1,255]"},
           {"d8484201ff", "[1,-1]"},
           {"d84d440001feff", "[256,-2]"},
           {"d8464401000080", "[2147483649]"},
           {"d84f48ffffffffffffffff", "[-1]"},
           {"d85446cd3400c00100", "[0.3,-2.0,6e-8]"},
           {"d855449a99993e", "[0.3]"},
           {"d856489a9999999999f13f", "[1.1]"},
           {"da00010000429a3e", "[0.3]"}}) {
    EXPECT_EQ(Restore(4, absl::HexStringToBytes(hex)), Bulk(json)) << hex;
  }
  for (const char* const hex : {"", "82f6", "f6f6", "9fff", "41ff", "61ff", "a10101", "f97c00", "f7", "d841420001",
                                "d84d4100", "d85442007e", "3bffffffffffffffff", "9bffffffffffffffff"}) {
    EXPECT_EQ(Restore(4, absl::HexStringToBytes(hex)).kind, Value::Kind::kError) << hex;
  }
  EXPECT_EQ(Restore(4, std::string(100'000, '\x81')).kind, Value::Kind::kError);
  EXPECT_EQ(Restore(3, "{").kind, Value::Kind::kError);
  EXPECT_EQ(Restore(5, "1").kind, Value::Kind::kError);
}

// Random edits, of a model and of a document that grows past its key's row and shrinks again.
class JsonModel : public CommandTest {
 protected:
  size_t Below(size_t limit) { return random_() % limit; }

  // Full of what a scan could mistake for structure.
  std::string RandomString() {
    std::string text(Below(12) == 0 ? Below(15'000) : Below(40), ' ');
    for (char& c : text) c = "\"\\[]{},:a\n"[Below(10)];
    return text;
  }
  std::string RandomName() { return fmt::format("m{}", Below(8)); }

  Model RandomValue(int depth) {
    const size_t kind = Below(depth == 0 ? 3 : 6);
    if (kind < 3) return kind == 0 ? Model(Below(1000)) : kind == 1 ? Model(RandomString()) : Model();
    Model value = kind == 3 ? Model::array() : Model::object();
    for (size_t left = Below(7); left > 0; --left) {
      (value.is_array() ? value.emplace_back() : value[RandomName()]) = RandomValue(depth - 1);
    }
    return value;
  }

  static void RemoveMember(Model& object, const std::string& name) {
    if (!object.contains(name)) return;
    const std::string last = std::prev(object.end()).key();
    Model rest = Model::object();
    for (const auto& [key, value] : object.items()) {
      if (key != last) rest[key == name ? last : key] = object[key == name ? last : key];
    }
    object = rest;
  }

  static void MergeInto(Model& target, const Model& patch) {
    if (!patch.is_object() || !target.is_object()) target = patch.is_object() ? Model::object() : patch;
    if (!patch.is_object()) return;
    for (const auto& [name, value] : patch.items()) {
      value.is_null() ? RemoveMember(target, name) : MergeInto(target[name], value);
    }
  }

  // Each returns the command that does the same.
  Words EditArray(Model& array, const std::string& path, const Model& value) {
    const size_t index = Below(array.size() + 1);
    if (index == array.size() || Below(2) == 0) {
      array.insert(array.begin() + index, value);
      return {"JSON.ARRINSERT", "k", path, std::to_string(index), value.dump()};
    }
    const size_t end = index + 1 + Below(array.size() - index);
    array.erase(array.begin() + index, array.begin() + end);
    return {"JSON.DEL", "k", fmt::format("{}[{}:{}]", path, index, end)};
  }

  Words EditObject(Model& object, const std::string& path, const Model& value) {
    const std::string name = RandomName();
    const std::string other = RandomName();
    if (Below(2) == 0) {
      object[name] = value;
      return {"JSON.SET", "k", fmt::format("{}.{}", path, name), value.dump()};
    }
    RemoveMember(object, std::min(name, other));
    RemoveMember(object, std::max(name, other));
    return {"JSON.DEL", "k", fmt::format("{}['{}','{}']", path, name, other)};
  }

  Words Edit(Model& node, const std::string& path) {
    if (node.is_structured() && !node.empty() && Below(3) != 0) {
      const size_t index = Below(node.size());
      const auto child = std::next(node.begin(), index);
      return Edit(*child, node.is_array() ? fmt::format("{}[{}]", path, index) : path + "." + child.key());
    }
    EXPECT_EQ(Run({"JSON.GET", "k", path}).text, "[" + node.dump() + "]") << path;
    const Model value = RandomValue(3);
    const bool merges = Below(node.is_object() && value.is_object() ? 2 : 50) == 0;
    if (merges || node.is_number() || node.is_null()) {
      MergeInto(node, value);
      return {"JSON.MERGE", "k", path, value.dump()};
    }
    if (!node.is_string()) return node.is_array() ? EditArray(node, path, value) : EditObject(node, path, value);
    const std::string more = RandomString();
    node = node.get<std::string>() + more;
    return {"JSON.STRAPPEND", "k", path, Model(more).dump()};
  }

  std::mt19937_64 random_{1};
};

TEST_F(JsonModel, ADocumentFollowsItsModelAndPassesTheCheck) {
  Model model = Model::array({Model::object()});
  Run({"JSON.SET", "k", "$", model.dump()});
  size_t largest = 0;
  for (int step = 0; step < 600; ++step) {
    const Words command = Edit(model[0], "$[0]");
    ASSERT_NE(Run(command).kind, Value::Kind::kError) << step;
    const std::string text = model.dump();
    ASSERT_TRUE(Run("JSON.GET k").text == text) << step << ": " << command[0] << " " << command[2];
    largest = std::max(largest, text.size());
    if (step % 20 == 0) {
      ASSERT_THAT(CheckStore(server().store()), IsEmpty()) << step;
    }
    if (step % 200 == 0) Reopen();
  }
  EXPECT_GT(largest, 50'000U);
}

}  // namespace
}  // namespace scoria
