#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace scoria {

// Where another server listens.
struct Address {
  std::string host;
  int64_t port = 0;

  bool operator==(const Address&) const = default;
};

// Of "host:port" or "[host]:port".
inline std::string HostOf(std::string_view address) {
  const std::string_view host = address.substr(0, address.rfind(':'));
  return std::string(host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host);
}

// A host goes into INFO, CLIENT LIST and the config file, so it may hold none of their separators.
inline bool IsHostName(std::string_view text) {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view(".-_:%").find(c) != std::string_view::npos;
  };
  return !text.empty() && text.size() <= 255 && std::ranges::all_of(text, fits);
}

}  // namespace scoria
