// The options that make a write to a string depend on what is there.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/hashing.h"
#include "server/spec/arguments.h"
#include "storage/types/string.h"

namespace scoria {

inline constexpr size_t kDigestDigits = 16;

inline std::string DigestOf(std::string_view value) { return fmt::format("{:016x}", HashBytes(value, 0)); }

// IFEQ value | IFNE value | IFDEQ digest | IFDNE digest
struct Comparison {
  std::string_view token;
  bool by_digest;
  bool wants_equal;
  std::string_view operand;

  // Of a string that exists.
  bool Holds(String& string) const {
    if (!by_digest) return (string.size() == operand.size() && string.Bytes() == operand) == wants_equal;
    if (operand.size() != kDigestDigits) throw Error("must be exactly {} hexadecimal characters", kDigestDigits);
    return EqualsIgnoringCase(DigestOf(string.Bytes()), operand) == wants_equal;
  }
};

inline std::optional<Comparison> AcceptComparison(Arguments& args) {
  constexpr Comparison kKinds[] = {
      {"IFEQ", false, true}, {"IFNE", false, false}, {"IFDEQ", true, true}, {"IFDNE", true, false}};
  for (Comparison comparison : kKinds) {
    if (!args.Accept(comparison.token, 1)) continue;
    comparison.operand = args.Next();
    return comparison;
  }
  return std::nullopt;
}

// [NX | XX]
struct Presence {
  bool only_new = false;
  bool only_existing = false;

  bool Accept(Arguments& args) {
    if (!only_existing && args.Accept("NX")) return only_new = true;
    if (!only_new && args.Accept("XX")) return only_existing = true;
    return false;
  }
  bool Allows(const Key& key) const { return key.exists() ? !only_new : !only_existing; }
};

}  // namespace scoria
