// What the commands that pop from lists and from sorted sets have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/exec/call.h"
#include "storage/tree/rank_range.h"

namespace scoria {

inline constexpr uint16_t kPops = kDeletes | kAccess;

// The words for the two ends of a type, such as LEFT and RIGHT.
struct EndWords {
  std::string_view front;
  std::string_view back;
};
End ParseEnd(Arguments& args, const EndWords& words);

struct PopRequest {
  Request keys;
  End end;
  uint64_t count = 1;
  std::optional<int64_t> deadline_ms;  // Only for a command that blocks.
};

// key... timeout
PopRequest ParseBlockingPop(Call& call, End end);
// [timeout] numkeys key... end [COUNT count], with the timeout if the command blocks.
PopRequest ParseMultiPop(Call& call, const EndWords& words);

// The first of the keys that exists. If none does, the client is blocked or has been given a null array.
std::optional<Key> KeyToPop(Call& call, const PopRequest& request, ValueType type);

}  // namespace scoria
