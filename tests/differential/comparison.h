// Sends the same seeded random commands to Scoria and to a real Redis, and expects the same replies, events and
// contents.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/support/generator.h"

namespace scoria {

// Rewrites a reply, from either server, to leave out what may rightly differ.
using Normaliser = std::function<void(Value& reply)>;

void Unordered(Value& reply);        // Sorts the elements.
void UnorderedPairs(Value& reply);   // Sorts the entries of a map or a flat list of pairs.
void ShapeOnly(Value& reply);        // Keeps types, lengths and errors, for a reply that is picked at random.
Normaliser RoundedTo(int64_t unit);  // Rounds positive integers, for times that come from a server's clock.
Normaliser ScanPage(const Normaliser& elements);

struct Pattern {
  const char* text;  // See generator.h.
  Normaliser normalise;
  bool may_damage = true;  // False where a damaged command could block, or run away.
};

struct CommandFamilySpec {
  std::vector<Pattern> patterns;  // One that is listed twice is twice as likely.
  Vocabulary vocabulary;
  Words before_looking;  // Commands that make the connection fit to compare contents on, or to replace.
  int commands = 2500;   // In each of the variants.
};

// Runs the family in several variants: RESP2 and RESP3, tiny and usual thresholds, and the hot tier off, tiny and
// whole. Scoria restarts along the way. Skips the test unless SCORIA_TEST_REDIS names a redis-server. SCORIA_TEST_SEED
// picks other commands.
void CompareWithRedis(const CommandFamilySpec& family);

}  // namespace scoria
