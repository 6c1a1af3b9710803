#include "server/clients/key_filter.h"

#include <gtest/gtest.h>

#include <string>

namespace scoria {
namespace {

TEST(KeyFilter, KnowsEachNameUntilItIsRemovedAndFewOthers) {
  KeyFilter filter;
  for (const char* name : {"jobs", "jobs", "mail"}) filter.Add(name);
  filter.Remove("jobs");
  EXPECT_TRUE(filter.MayContain("jobs"));
  int strangers = 0;
  for (int i = 0; i < 10'000; ++i) strangers += filter.MayContain(std::to_string(i));
  EXPECT_LT(strangers, 30);
  for (const char* name : {"jobs", "mail"}) filter.Remove(name);
  EXPECT_FALSE(filter.MayContain("jobs"));
}

TEST(PrefixFilter, MatchesPrefixesOfAnyLength) {
  PrefixFilter filter;
  const std::string longest(100, 'x');
  filter.Add("user:");
  filter.Add(longest);
  EXPECT_TRUE(filter.MayMatch("user:1"));
  EXPECT_TRUE(filter.MayMatch(longest + "1"));
  int strangers = 0;
  for (int i = 0; i < 10'000; ++i) strangers += filter.MayMatch(std::to_string(i));
  EXPECT_LT(strangers, 100);
  filter.Remove("user:");
  filter.Remove(longest);
  EXPECT_FALSE(filter.MayMatch("user:1"));
  filter.Add("");
  EXPECT_TRUE(filter.MayMatch("anything"));
}

}  // namespace
}  // namespace scoria
