#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class JsonTest : public CommandTest {
 protected:
  void Set(const std::string& json) { ASSERT_EQ(Run({"JSON.SET", "k", "$", json}), Ok()); }
  std::string Get(const std::string& path = ".") { return Run({"JSON.GET", "k", path}).text; }

  static std::string Nested(int depth) { return std::string(depth, '[') + std::string(depth, ']'); }
  static std::string Repeated(std::string_view text, int times) {
    std::string repeated;
    while (times-- > 0) repeated += text;
    return repeated;
  }
};

TEST_F(JsonTest, ADocumentComesBackInOneSpelling) {
  for (const auto& [given, kept] : std::initializer_list<std::pair<const char*, const char*>>{
           {" { \"b\" : [ ] ,\n\"a\" : { } }\t", R"({"b":[],"a":{}})"},
           {R"({"a":1,"b":{"c":2,"c":3},"\u0061":[4]})", R"({"a":[4],"b":{"c":3}})"},
           {R"("\u00e9\/\ud83d\ude00\u001F\u0008\"\\")", "\"\u00e9/\U0001f600\\u001f\\b\\\"\\\\\""},
           {"[1,1.0,1.50,1E2,-0,-0.0,1e15,1e16,1.5e+300,0.00001,1e-6]",
            "[1,1.0,1.5,100.0,-0.0,-0.0,1000000000000000.0,1e16,1.5e300,0.00001,1e-6]"},
           {"[-9223372036854775808,18446744073709551615,18446744073709551616]",
            "[-9223372036854775808,18446744073709551615,1.8446744073709552e19]"},
           {"null", "null"}}) {
    Set(given);
    EXPECT_EQ(Get(), kept);
  }
  std::string members;
  for (int i = 0; i < 40; ++i) members += fmt::format(R"("{}":{},)", i, i);
  Set("{" + members + R"("0":true})");
  EXPECT_EQ(Run("JSON.OBJLEN k"), Integer(40));
  EXPECT_THAT(Get(), StartsWith(R"({"0":true,"1":1,)"));
}

TEST_F(JsonTest, WhatIsNotOneJsonValueIsRefused) {
  for (const char* const json :
       {"",    " ",  "{",  "[1,]", "{\"a\":1,}", "{a:1}", "1 2",    "1,2",     "1],[2",       "1] [2", "truex",
        "nul", "01", "1.", "-",    "1e999",      "NaN",   "\"\n\"", "\"\\x\"", "\"\\ud800\"", "'a'"}) {
    EXPECT_THAT(Run({"JSON.SET", "k", "$", json}).text, StartsWith("ERR expected ")) << json;
  }
  EXPECT_EQ(Run({"JSON.SET", "k", "$", "\"\xff\""}), Err("ERR Couldn't parse as UTF-8 string"));
  EXPECT_EQ(Run("EXISTS k"), Integer(0));
}

TEST_F(JsonTest, PathsChooseValues) {
  Set(R"({"a":[0,1,2,3,4],"b":{"a":"x","c d":{"a":null}},"q\"":1,)"
      R"("r":[{"n":1,"s":"apple"},{"n":2.5,"s":"Berry","t":[1,{"u":2}]},{"n":"3"}],"min":2,"like":[1.0,{"u":2}]})");
  for (const auto& [path, matches] :
       std::initializer_list<std::pair<const char*, const char*>>{{"$.a[1]", "[1]"},
                                                                  {"$.a[-1,0,0,9]", "[4,0,0]"},
                                                                  {"$.a[-9]", "[0]"},
                                                                  {"$.a[1:3]", "[1,2]"},
                                                                  {"$.a[ -2 : ]", "[3,4]"},
                                                                  {"$.a[:-1:3]", "[0,3]"},
                                                                  {"$.a[::99999999999999999999]", "[0]"},
                                                                  {"$.b.*", R"(["x",{"a":null}])"},
                                                                  {"$.['b'][\"c d\",'a']", R"([{"a":null},"x"])"},
                                                                  {R"($["q\""])", "[1]"},
                                                                  {"$..a", R"([[0,1,2,3,4],"x",null])"},
                                                                  {"$.r..[0].n", "[1]"},
                                                                  {"$.min.a", "[]"},
                                                                  {"$.a[?(@>1&&@<=3||@==0)]", "[0,2,3]"},
                                                                  {"$.a[?@>1&&(@<3||@==0)]", "[2]"},
                                                                  {"$.r[?(@.n>=$.min)].n", "[2.5]"},
                                                                  {"$.r[?(@.n==1.0)].n", "[1]"},
                                                                  {"$.r[?(@.s!='apple')].n", R"([2.5,"3"])"},
                                                                  {"$.r[?(@.s<'a')].n", "[2.5]"},
                                                                  {"$.r[?(@.t)].n", "[2.5]"},
                                                                  {"$.r[?(@.t==$.like)].n", "[2.5]"},
                                                                  {"$.r[?(@..u==2)].n", "[2.5]"},
                                                                  {"$.r[?(@.s=~'(?i)^b')].n", "[2.5]"},
                                                                  {"$.r[?(@.s=~'(')].n", "[]"},
                                                                  {"a[2]", "2"},
                                                                  {"['b'].a", R"("x")"},
                                                                  {"..n", "1"},
                                                                  {".nothing", "ERR Path does not exist"}}) {
    EXPECT_EQ(Get(path), matches) << path;
  }
  for (const char* const path : {"", "$.", "$..", "$...a", "$[", "$[]", "$[01]", "$[1,'a']", "$[::0]", "$['a]",
                                 "$['\\n']", "$[?]", "$[?(@==)]", "$[?(@]", "$.a b"}) {
    EXPECT_THAT(Get(path), StartsWith("ERR Error occurred at position ")) << path;
  }
}

TEST_F(JsonTest, GetTakesSeveralPathsAndALayout) {
  Set(R"({"a":[1,{}],"b":"[,:\"]"})");
  EXPECT_EQ(Run("JSON.GET k .a[0] b .a[0]").text, R"({".a[0]":1,"b":"[,:\"]"})");
  EXPECT_EQ(Run("JSON.GET k .a[0] $.c").text, R"({".a[0]":[1],"$.c":[]})");
  EXPECT_EQ(Run("JSON.GET k .a .c"), Err("ERR Path does not exist"));
  EXPECT_EQ(Run("JSON.GET k INDENT > NEWLINE | SPACE _ $").text,
            R"([|>{|>>"a":_[|>>>1,|>>>{}|>>],|>>"b":_"[,:\"]"|>}|])");
  Run("SET text v");
  EXPECT_EQ(Run("JSON.MGET k text missing $.a[0]"), Array({Bulk("[1]"), Nil(), Nil()}));
  EXPECT_EQ(Run("JSON.MGET k .c"), Array({Nil()}));
  EXPECT_EQ(Run("JSON.GET text"), Err("Existing key has wrong Redis type"));
  EXPECT_EQ(Run("GET k"), kWrongType);
}

TEST_F(JsonTest, SetReplacesEveryMatchButCreatesOnlyOneMember) {
  EXPECT_EQ(Run("JSON.SET k $.a 1"), Err("ERR new objects must be created at the root"));
  EXPECT_EQ(Run("JSON.SET k $ {} XX"), Nil());
  Set(R"({"a":{"a":1},"b":[{"a":2}]})");
  EXPECT_EQ(Run("JSON.SET k $ 1 NX"), Nil());
  EXPECT_EQ(Run("JSON.SET k $..a [0]"), Ok());
  EXPECT_EQ(Run("JSON.SET k $.b[0].c true NX"), Ok());
  EXPECT_EQ(Run("JSON.SET k $.b[0].c false NX"), Nil());
  EXPECT_EQ(Run("JSON.SET k $.d 1 XX"), Nil());
  EXPECT_EQ(Run("JSON.SET k $.d.e 1"), Nil());
  EXPECT_EQ(Run("JSON.SET k $.b[1] 1"), Err("ERR array index out of range"));
  EXPECT_EQ(Run("JSON.SET k $..d 1"), Err("Err wrong static path"));
  EXPECT_EQ(Get(), R"({"a":[0],"b":[{"a":[0],"c":true}]})");
}

TEST_F(JsonTest, MultiSetDoesAllOrNothing) {
  Set(R"({"a":{"b":1}})");
  EXPECT_EQ(Run("JSON.MSET k $.a 2 other $ {").kind, Value::Kind::kError);
  EXPECT_EQ(Run("JSON.MSET k $.a 2 other $.a 1").kind, Value::Kind::kError);
  EXPECT_EQ(Get(), R"({"a":{"b":1}})");
  EXPECT_EQ(Run("JSON.MSET k $.a 2 k $.a.b 3 k $.c {} k $.c.d 4 other $ 5"), Ok());
  EXPECT_EQ(Run("JSON.MGET k other ."), BulkArray({R"({"a":2,"c":{}})", "5"}));
}

TEST_F(JsonTest, MergeAppliesAPatch) {
  Set(R"({"a":1,"b":{"c":2,"d":3},"e":[4],"f":5})");
  EXPECT_EQ(
      Run({"JSON.MERGE", "k", "$", R"({"a":null,"b":{"c":null,"g":6},"e":{"h":null,"i":[null]},"j":7,"z":null})"}),
      Ok());
  EXPECT_EQ(Get(), R"({"f":5,"b":{"d":3,"g":6},"e":{"i":[null]},"j":7})");
  EXPECT_EQ(Run("JSON.MERGE k $.b.x 8"), Ok());
  EXPECT_EQ(Get("b"), R"({"d":3,"g":6,"x":8})");
}

TEST_F(JsonTest, DeleteMovesTheLastMemberIntoTheGapAndDropsAnEmptyRoot) {
  Set(R"({"a":1,"b":[0,1,2,{"a":1}],"c":{"a":{"a":2}},"d":4})");
  EXPECT_EQ(Run("JSON.DEL k $..a"), Integer(3));
  EXPECT_EQ(Run("JSON.FORGET k $.b[3,0,0,2]"), Integer(3));
  EXPECT_EQ(Get(), R"({"d":4,"b":[1],"c":{}})");
  EXPECT_EQ(Run("JSON.CLEAR k $.*"), Integer(2));
  EXPECT_EQ(Get(), R"({"d":0,"b":[],"c":{}})");
  EXPECT_EQ(Run("JSON.DEL k $.*"), Integer(3));
  EXPECT_EQ(Run("EXISTS k"), Integer(0));
}

TEST_F(JsonTest, ArraysWithinArraysAreEditedFromTheInsideOut) {
  Set(R"({"a":[[1,2],[3]],"b":0})");
  EXPECT_EQ(Run("JSON.ARRAPPEND k $..* 7"), Array({Integer(3), Nil(), Integer(3), Integer(2), Nil(), Nil(), Nil()}));
  EXPECT_EQ(Run("JSON.ARRINSERT k .a -1 8 9"), Integer(5));
  EXPECT_EQ(Run("JSON.ARRINSERT k $..* 3 0"), Err("ERR index out of bounds"));
  EXPECT_EQ(Get("a"), "[[1,2,7],[3,7],8,9,7]");
  EXPECT_EQ(Run("JSON.ARRINDEX k $.a [3,7]"), Array({Integer(1)}));
  EXPECT_EQ(Run("JSON.ARRINDEX k .a 7 0 -1"), Integer(-1));
  EXPECT_EQ(Run("JSON.ARRINDEX k .a 7.0"), Integer(-1));
  EXPECT_EQ(Run("JSON.ARRTRIM k .a -99 1"), Integer(2));
  EXPECT_EQ(Run("JSON.ARRPOP k $..[?(@[0])] 0"), BulkArray({"[2,7]", "1", "3"}));
  EXPECT_EQ(Run("JSON.ARRTRIM k .a[0] 1 1"), Integer(0));
  EXPECT_EQ(Run("JSON.ARRPOP k .a[0]"), Nil());
  EXPECT_EQ(Run("JSON.ARRLEN k $.*"), Array({Integer(1), Nil()}));
  EXPECT_EQ(Run("JSON.ARRLEN k .b"), Err("ERR Path does not exist or not an array"));
}

TEST_F(JsonTest, IntegersStayIntegersAndAnOverflowChangesNothing) {
  Set(R"({"a":1,"b":1.5,"c":"x","d":9223372036854775807})");
  EXPECT_EQ(Run("JSON.NUMINCRBY k $.* 1"), Err("ERR numeric overflow"));
  EXPECT_EQ(Run("JSON.NUMINCRBY k $.* -1"), Bulk("[0,0.5,null,9223372036854775806]"));
  EXPECT_EQ(Run({"JSON.NUMINCRBY", "k", "$['a','a']", "2"}), Bulk("[2,4]"));
  EXPECT_EQ(Run("JSON.NUMPOWBY k a 3"), Bulk("64"));
  EXPECT_EQ(Run("JSON.NUMMULTBY k a 0.5"), Bulk("32.0"));
  EXPECT_EQ(Run("JSON.NUMMULTBY k a 1e308"), Err("ERR result is not a number"));
  EXPECT_EQ(Run("JSON.NUMINCRBY k a true"), Err("bad input number"));
  EXPECT_EQ(Run("JSON.TYPE k $.*"), BulkArray({"number", "number", "string", "integer"}));
}

TEST_F(JsonTest, StringsBooleansAndObjects) {
  Set(R"({"s":"a\n","t\t":true})");
  EXPECT_EQ(Run({"JSON.STRAPPEND", "k", "$.*", R"("\u00e9\u0001")"}), Array({Integer(5), Nil()}));
  EXPECT_EQ(Run("JSON.STRAPPEND k s 1"), Err("WRONGTYPE wrong type of path value - expected string"));
  EXPECT_EQ(Run("JSON.STRLEN k s"), Integer(5));
  EXPECT_EQ(Run("JSON.TOGGLE k $.*"), Array({Nil(), Integer(0)}));
  EXPECT_EQ(Run("JSON.TOGGLE k .*"), Bulk("true"));
  EXPECT_EQ(Run("JSON.OBJKEYS k"), BulkArray({"s", "t\t"}));
  EXPECT_EQ(Run("JSON.RESP k"), Array({Status("{"), Bulk("s"), Bulk("a\n\u00e9\x01"), Bulk("t\t"), Status("true")}));
  EXPECT_EQ(Run("JSON.DEBUG MEMORY k"), Integer(Get().size()));
}

TEST_F(JsonTest, FphaRoundsTheNumbersOfArrays) {
  const auto rounded = [&](const char* format) {
    const Value reply =
        Run({"JSON.SET", "k", "$", R"({"a":[3.14159265358979,1,1e-9],"b":0.123456789})", "FPHA", format});
    return reply == Ok() ? Get("$..[?(@>=0)]") : reply.text;
  };
  EXPECT_EQ(rounded("BF16"), "[0.123456789,3.14,1.0,1e-9]");
  EXPECT_EQ(rounded("FP16"), "[0.123456789,3.14,1.0,0.0]");
  EXPECT_EQ(rounded("FP32"), "[0.123456789,3.1415927,1.0,1e-9]");
  EXPECT_EQ(rounded("FP64"), "[0.123456789,3.14159265358979,1.0,1e-9]");
  EXPECT_EQ(Run("JSON.SET k $ [65519] FPHA FP16"), Ok());
  EXPECT_EQ(Get(), "[65504.0]");
  EXPECT_THAT(Run("JSON.SET k $ [65520] FPHA FP16").text, HasSubstr("out of range"));
}

TEST_F(JsonTest, Resp3HasItsOwnTypes) {
  Set(R"({"a":[1,0.5,true,null,"s"]})");
  EXPECT_EQ(Run("JSON.GET k FORMAT EXPAND $"), Err("ERR FORMAT argument is not supported on RESP2"));
  Run("HELLO 3");
  const Value half{.kind = Value::Kind::kDouble, .text = "0.5"};
  const Value elements = Run("JSON.GET k FORMAT EXPAND1 $.a.*").elements.at(0);
  ASSERT_EQ(elements.elements.size(), 5U);
  EXPECT_EQ(elements.elements[1], half);
  EXPECT_EQ(elements.elements[2].kind, Value::Kind::kBoolean);
  EXPECT_EQ(elements.elements[4], Bulk(R"("s")"));
  const Value map = Run("JSON.GET k FORMAT EXPAND $").elements.at(0).elements.at(0);
  EXPECT_EQ(map.kind, Value::Kind::kMap);
  EXPECT_EQ(FieldOf(map, "a").elements.at(4), Bulk("s"));
  EXPECT_EQ(Run("JSON.NUMINCRBY k $.a[0,1] 0"), Array({Integer(1), half}));
  EXPECT_EQ(Run("JSON.TYPE k $.a"), Array({BulkArray({"array"})}));
  EXPECT_EQ(Run("JSON.ARRPOP k FORMAT EXPAND $.a"), BulkArray({"s"}));
}

TEST_F(JsonTest, NoEditMakesADocumentTooDeep) {
  EXPECT_EQ(Run({"JSON.SET", "k", "$", Nested(128)}), Err("ERR recursion limit exceeded"));
  EXPECT_EQ(Run({"JSON.SET", "k", "$", Nested(100'000)}), Err("ERR recursion limit exceeded"));
  Set(R"({"a":[]})");
  EXPECT_EQ(Run({"JSON.SET", "k", "$.a", Nested(127)}), Nil());
  EXPECT_EQ(Run({"JSON.SET", "k", "$.b", Nested(127)}), Nil());
  EXPECT_EQ(Run({"JSON.MERGE", "k", "$.a", Nested(127)}), Nil());
  EXPECT_EQ(Run({"JSON.ARRAPPEND", "k", "$.a", Nested(126)}), Err("ERR recursion limit exceeded"));
  EXPECT_EQ(Run({"JSON.ARRAPPEND", "k", "a", Nested(125)}), Integer(1));
  EXPECT_EQ(Run("JSON.TYPE k $..*").elements.size(), 126U);
}

TEST_F(JsonTest, APathThatAsksForTooMuchIsRefused) {
  Set(Nested(60));
  EXPECT_THAT(Get("$" + Repeated("[?@", 65) + Repeated("]", 65)), HasSubstr("at most 64 deep"));
  EXPECT_THAT(Get("$[?" + Repeated("(", 100'000)), HasSubstr("at most 64 deep"));
  EXPECT_THAT(Get(Repeated(".a", 200'000)), HasSubstr("at most 262144 bytes"));
  Set("[[[[[[[[\"" + std::string(7000, 'a') + "\"]]]]]]]]");
  EXPECT_THAT(Get("$" + Repeated("[-1,-1,-1,-1,-1,-1,-1,-1]", 8)), HasSubstr("steps that are allowed"));
  Words many = {"JSON.MSET", "small", "$", "[[[[[[[[1]]]]]]]]"};
  ASSERT_EQ(Run(many), Ok());
  for (int i = 0; i < 10'000; ++i) many.insert(many.end(), {"small", "$" + Repeated("[0,0,0,0,0,0,0,0]", 5), "1"});
  EXPECT_THAT(Run(many).text, HasSubstr("steps that are allowed"));
  EXPECT_EQ(Get("$..[?(@=~'^(a+)+b')]"), "[]");
  EXPECT_THAT(Get("$..[?(@=~'" + Repeated("[ab]{999}", 50) + "')]"), HasSubstr("steps that are allowed"));
}

TEST_F(JsonTest, ADocumentIsAKeyLikeAnyOther) {
  const std::string large = "[" + Repeated("\"some words\",", 1000) + "0]";
  Set("1");
  Run("EXPIRE k 10");
  Set(large);
  Run("JSON.NUMINCRBY k [-1] 0");
  EXPECT_EQ(Run("TTL k"), Integer(10));
  EXPECT_EQ(Run("TYPE k"), Status("ReJSON-RL"));
  EXPECT_EQ(Run("SCAN 0 TYPE ReJSON-RL").elements.at(1), BulkArray({"k"}));
  Run("COPY k copy");
  Run("RENAME copy moved");
  Run("PERSIST moved");
  Run("JSON.ARRPOP k");
  Advance(11s);
  Reopen();
  EXPECT_EQ(Run("JSON.MGET k moved ."), Array({Nil(), Bulk(large)}));
}

TEST_F(JsonTest, WritesAreEventsOfTheModuleClass) {
  Run("CONFIG SET notify-keyspace-events Kd");
  const auto listener = NewClient();
  listener->Run("SUBSCRIBE __keyspace@0__:k");
  for (const char* const line : {"JSON.SET k $ [1,[]]", "JSON.SET k $ 1 NX", "JSON.ARRPOP k $[1]", "JSON.TOGGLE k $[0]",
                                 "JSON.NUMINCRBY k $[0] 1", "JSON.MSET k $[0] 5", "EXPIRE k 5", "JSON.FORGET k"}) {
    Run(line);
  }
  Words events;
  while (const std::optional<Value> message = listener->TryReceive()) events.push_back(message->elements.at(2).text);
  EXPECT_EQ(events, (Words{"json.set", "json.numincrby", "json.mset", "json.del"}));
}

TEST_F(JsonTest, ToolsFindTheModuleAndRulesItsCategory) {
  EXPECT_EQ(FieldOf(Run("MODULE LIST").elements.at(0), "name"), Bulk("ReJSON"));
  EXPECT_EQ(Run("ACL CAT json").elements.size(), 25U);
  EXPECT_EQ(SortedTexts(Run("COMMAND LIST FILTERBY MODULE ReJSON")), SortedTexts(Run("ACL CAT json")));
  EXPECT_EQ(Run("COMMAND GETKEYS JSON.MGET a b $"), BulkArray({"a", "b"}));
  EXPECT_EQ(Run("COMMAND GETKEYS JSON.MSET a $ 1 b $ 2"), BulkArray({"a", "b"}));
  Run("ACL SETUSER default resetkeys ~k");
  EXPECT_THAT(Run("JSON.DEBUG MEMORY other").text, StartsWith("NOPERM"));
  Run("ACL SETUSER default -@json");
  EXPECT_THAT(Get(), StartsWith("NOPERM"));
}

}  // namespace
}  // namespace scoria
