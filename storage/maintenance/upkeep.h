#pragma once

#include <absl/functional/function_ref.h>

#include <string_view>

#include "storage/engine/transaction.h"

namespace scoria {

// How a background job changes a key. This locks the key, runs `body`, commits, and tells whoever must hear of it, just
// as for a client's command. It returns false, without running `body`, if the server may not write at present.
// It passes over a stray.
using ChangeKey = absl::FunctionRef<bool(std::string_view key, absl::FunctionRef<void(Transaction&)> body)>;

}  // namespace scoria
