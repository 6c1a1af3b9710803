// Random commands from patterns such as "SET $key $value [NX|XX] [GET]".
//
//   word      itself                         [a b|c]   one of the alternatives, or nothing
//   $name     a word from the vocabulary     (a b|c)   one of the alternatives
//   {a b}     one to four times over         #{a b}    the same, after the number of times
#pragma once

#include <map>
#include <random>
#include <string>
#include <string_view>

#include "tests/support/redis_client.h"

namespace scoria {

// The choices for each $name. A word that is listed twice is twice as likely.
using Vocabulary = std::map<std::string, Words, std::less<>>;

// For the number of seeds that a test runs, or the first of them.
uint64_t NumberFromEnvironment(const char* name, uint64_t otherwise);

class Generator {
 public:
  // `vocabulary` adds to the common one in generator.cc, and overrides it.
  Generator(uint64_t seed, Vocabulary vocabulary);

  Words Expand(std::string_view pattern);
  // Makes a command wrong in one small way: a word too few or too many, or junk in the place of one.
  void Damage(Words& command);

  size_t Below(size_t bound) { return random_() % bound; }

 private:
  void ExpandInto(std::string_view pattern, Words& words);
  void ExpandOneOf(std::string_view alternatives, Words& words);
  const std::string& Pick(std::string_view name);

  std::mt19937_64 random_;
  Vocabulary vocabulary_;
};

}  // namespace scoria
