#include "tests/support/generator.h"

#include <algorithm>
#include <cstdlib>

namespace scoria {
namespace {

using namespace std::string_literals;

// The two servers read their own clocks, so every deadline is long past or far off.
Vocabulary CommonVocabulary() {
  return {
      {"key", {"a", "a", "b", "b", "c", "d", "", "k\0\xff\r\n"s}},
      {"member", {"m", "n", "o", "p", "q", "r", "s", "t", "", "1", "-7", "\0\xff"s, std::string(70, 'L')}},
      {"value", {"", "v", "word", "0", "17", "-3", "2.5", "9223372036854775807", "\0\r\n\xff"s, std::string(70, 'V')}},
      {"int", {"0", "1", "1", "2", "3", "-1", "-2", "10", "-100", "9223372036854775807", "-9223372036854775808"}},
      {"index", {"0", "0", "1", "2", "3", "7", "-1", "-1", "-2", "-5", "100", "-100"}},
      {"count", {"0", "1", "1", "2", "3", "5", "100"}},
      {"float", {"0", "-0", "1", "1.5", "-2.25", "0.1", "1e3", "3e-7", "1e300", "+4", ".5", "inf", "-inf"}},
      {"seconds", {"100000", "200000", "300000", "0", "-5"}},
      {"milliseconds", {"400000000", "500000000", "0", "-5"}},
      {"unixtime", {"4000000000", "4100000000", "1000"}},
      {"unixtime_ms", {"4000000000123", "4200000000789", "1000"}},
      {"pattern", {"*", "*", "?", "[a-m]*", "[^a]", "*L", "k*", "\\a", "a"}},
      {"db", {"0", "0", "1", "2", "16", "-1"}},
      // No small positive number, which as a deadline would make the result depend on timing.
      {"junk", {"", "x", "-1", "0", "1.5", " 1", "01", "nan", "1e400", "99999999999999999999"}},
  };
}

// The position of the first of `stops` that is outside every bracket, or the end.
size_t FindOutsideBrackets(std::string_view pattern, std::string_view stops) {
  int depth = 0;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (depth == 0 && stops.find(c) != std::string_view::npos) return i;
    depth += (c == '[' || c == '(' || c == '{') - (c == ']' || c == ')' || c == '}');
  }
  return pattern.size();
}

std::vector<std::string_view> SplitOutsideBrackets(std::string_view pattern, std::string_view separator) {
  std::vector<std::string_view> parts;
  while (!pattern.empty()) {
    const size_t end = FindOutsideBrackets(pattern, separator);
    if (end > 0) parts.push_back(pattern.substr(0, end));
    pattern.remove_prefix(std::min(end + 1, pattern.size()));
  }
  return parts;
}

}  // namespace

uint64_t NumberFromEnvironment(const char* name, uint64_t otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

Generator::Generator(uint64_t seed, Vocabulary vocabulary) : random_(seed), vocabulary_(std::move(vocabulary)) {
  vocabulary_.merge(CommonVocabulary());
}

Words Generator::Expand(std::string_view pattern) {
  Words words;
  ExpandInto(pattern, words);
  return words;
}

void Generator::ExpandInto(std::string_view pattern, Words& words) {
  for (std::string_view item : SplitOutsideBrackets(pattern, " ")) {
    const bool counted = item.starts_with("#{");
    item.remove_prefix(counted);
    const std::string_view inside = item.substr(1, item.size() - 2);
    if (item[0] == '$' && item.size() > 1) {
      words.push_back(Pick(item.substr(1)));
    } else if (item[0] == '(' || item[0] == '[') {
      if (item[0] == '(' || Below(2) == 0) ExpandOneOf(inside, words);
    } else if (item[0] == '{') {
      const size_t times = 1 + Below(4);
      if (counted) words.push_back(std::to_string(times));
      for (size_t i = 0; i < times; ++i) ExpandOneOf(inside, words);
    } else {
      words.emplace_back(item);
    }
  }
}

void Generator::ExpandOneOf(std::string_view alternatives, Words& words) {
  const std::vector<std::string_view> choices = SplitOutsideBrackets(alternatives, "|");
  ExpandInto(choices[Below(choices.size())], words);
}

const std::string& Generator::Pick(std::string_view name) {
  const Words& choices = vocabulary_.at(std::string(name));
  return choices[Below(choices.size())];
}

void Generator::Damage(Words& command) {
  switch (command.size() == 1 ? 0 : Below(4)) {
    case 0: command.push_back(Pick("junk")); break;
    case 1: command.pop_back(); break;
    case 2: command[1 + Below(command.size() - 1)] = Pick("junk"); break;
    default: {
      const Words tail(command.end() - 2, command.end());
      command.insert(command.end(), tail.begin(), tail.end());
    }
  }
}

}  // namespace scoria
