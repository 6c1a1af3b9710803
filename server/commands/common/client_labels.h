#pragma once

#include <algorithm>
#include <string_view>

#include "server/clients/client.h"
#include "server/exec/call.h"
#include "server/spec/command_error.h"

namespace scoria {

// A label is one printable word, so that it cannot pass for another field or line of CLIENT LIST.
inline std::string_view CheckedLabel(const Call& call, std::string_view label, std::string_view what = "Client names") {
  call.client.CheckRoomToKeep(label.size(), call.config);
  if (std::ranges::all_of(label, [](char c) { return c >= '!' && c <= '~'; })) return label;
  throw Error("{} cannot contain spaces, newlines or special characters.", what);
}

}  // namespace scoria
