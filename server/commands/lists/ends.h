// Work at the ends of a list, with its events.
#pragma once

#include "server/commands/common/collections.h"
#include "server/commands/common/pops.h"
#include "storage/types/list.h"

namespace scoria {

inline constexpr End kLeft = End::kFront;
inline constexpr End kRight = End::kBack;
inline constexpr EndWords kEndWords = {"LEFT", "RIGHT"};

inline void PushOnto(List& list, End end, Request elements) {
  list.Push(end, elements);
  list.key().Notify(kListEvent, end == kLeft ? "lpush" : "rpush");
}

inline void DescribePop(List& list, End end, uint64_t count) {
  list.key().Describe(end == kLeft ? "LPOP" : "RPOP", count);
}

inline void NotifyPop(List& list, End end) { NotifyRemoval(list.key(), kListEvent, end == kLeft ? "lpop" : "rpop"); }

}  // namespace scoria
