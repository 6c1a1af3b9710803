#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string_view>

namespace scoria {

// Whether a name is safe in a path and in a message: up to 128 letters, digits, '.', '-' and '_', and no '.' first.
inline bool IsPlainFileName(std::string_view name) {
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_'; };
  return !name.empty() && name.size() <= 128 && name.front() != '.' && std::ranges::all_of(name, is_plain);
}

}  // namespace scoria
