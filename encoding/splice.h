// How one version of a row differs from the one before, so that a small edit of a large row is a small write.
//
//   splice := old_size:varint new_size:varint hunk*
//   hunk   := kept:varint removed:varint added:sized
//
// Each hunk passes over some bytes of the old version, and replaces some more. Whatever follows the last is kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scoria {

// Returns nothing unless it finds one that is at most half as long as `after`. Takes about as long as comparing them.
std::optional<std::string> FindSplice(std::string_view before, std::string_view after);

// Throws CorruptData if the splice is damaged, or was made from a value of another size.
void ApplySplice(std::string_view splice, std::string& value);

uint64_t SizeAfterSplice(std::string_view splice);

}  // namespace scoria
