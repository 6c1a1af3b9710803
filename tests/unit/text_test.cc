#include "base/text.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <regex>

#include "base/glob.h"
#include "base/numbers.h"
#include "server/clients/scan_cursors.h"

namespace scoria {
namespace {

TEST(Glob, AgreesWithRegularExpressions) {
  const std::pair<const char*, const char*> elements[] = {{"a", "a"},        {"b", "b"},       {"*", ".*"},
                                                          {"?", "."},        {"[ab]", "[ab]"}, {"[^a]", "[^a]"},
                                                          {"[c-b]", "[bc]"}, {"\\*", "\\*"}};
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    std::string pattern;
    std::string expression;
    for (int length = random() % 6; length > 0; --length) {
      const auto& [glob, regular] = elements[random() % std::size(elements)];
      pattern += glob;
      expression += regular;
    }
    std::string text(1 + random() % 5, 'a');
    for (char& c : text) c = "aabc*"[random() % 5];
    const bool matches = GlobMatches(pattern, text);
    ASSERT_EQ(matches, std::regex_match(text, std::regex(expression))) << pattern << " on " << text;
    ASSERT_TRUE(!matches || text.starts_with(GlobPrefix(pattern)));
  }
}

TEST(Glob, ALongRunIsFoundJustWhereItIs) {
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    std::string text(2000, 'a');
    for (char& c : text) c = "ab"[random() % 2];
    const size_t length = 60 + random() % 140;
    const size_t place = round % 10 == 0 ? text.size() - length : random() % (text.size() - length);
    std::string run;
    for (const char c : text.substr(place, length)) {
      run += round % 2 == 0 || random() % 8 != 0 ? std::string(1, c) : c == 'a' ? "[^b]" : "?";
    }
    const size_t rest = text.size() - place - length;
    EXPECT_TRUE(GlobMatches("*" + run + "*" + std::string(rest, '?'), text));
    EXPECT_FALSE(GlobMatches("*" + run + "*" + std::string(rest + 1, '?'), text));
    EXPECT_FALSE(GlobMatches("*" + run + "c*", text));
  }
}

// Trying each place in turn would take 10^12 steps.
TEST(Glob, ALongPatternDoesNotStartAgainAtEachByte) {
  const std::string run = std::string(1 << 20, 'a') + 'b';
  const std::string text(2 << 20, 'a');
  for (const std::string& pattern :
       {'*' + run, '*' + run + '*', "*?" + run, "*[b" + std::string(1 << 16, 'c') + "]*"}) {
    EXPECT_FALSE(GlobMatches(pattern, text));
    EXPECT_TRUE(GlobMatches(pattern, text + 'b'));
  }
}

TEST(Glob, ManyStarsDoNotBlowUp) {
  std::string pattern;
  for (int i = 0; i < 200; ++i) pattern += "a*";
  EXPECT_FALSE(GlobMatches(pattern + "b", std::string(5000, 'a')));
}

TEST(Text, QuotedBytesAreOnePrintableWordThatReadsBack) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const std::string quoted = Quote(bytes);
  EXPECT_TRUE(std::ranges::all_of(quoted, [](char c) { return c >= ' ' && c <= '~'; }));
  EXPECT_EQ(SplitWords(quoted), std::vector{bytes});
}

TEST(Numbers, IntegersMustBeCanonical) {
  EXPECT_EQ(ParseInt64("-9223372036854775808"), INT64_MIN);
  EXPECT_EQ(ParseInt64("0"), 0);
  for (const char* text : {"", "-", "+1", " 1", "1 ", "01", "-0", "1.0", "9223372036854775808"}) {
    EXPECT_EQ(ParseInt64(text), std::nullopt) << text;
  }
}

TEST(ScanCursors, PausedScanOutlastsAnyNumberOfStepsByAnother) {
  ScanCursors cursors(/*max_bytes=*/10'000);
  const uint64_t paused = cursors.Save({"here"});
  const uint64_t first = cursors.Save({"busy"});
  for (uint64_t cursor = first, step = 0; step < 10'000; ++step) cursor = cursors.Save(cursors.Resume(cursor).value());
  EXPECT_EQ(cursors.Resume(paused).value().position, "here");
  EXPECT_FALSE(cursors.Resume(first));
}

TEST(ScanCursors, APageCanBeAskedForAgainAfterAnyNumberOfAbandonedScans) {
  ScanCursors cursors(/*max_bytes=*/10'000);
  for (int scan = 0; scan < 10'000; ++scan) cursors.Save({"abandoned"});
  const uint64_t cursor = cursors.Save({"here"});
  for (int attempt = 0; attempt < 3; ++attempt) {
    EXPECT_EQ(cursors.Resume(cursor).value().position, "here");
    cursors.Save({"next"});
  }
}

}  // namespace
}  // namespace scoria
