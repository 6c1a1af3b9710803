#pragma once

#include "server/exec/call.h"
#include "storage/types/string.h"

namespace scoria {

// Reads straight into the reply.
inline void ReplyWithBytes(Call& call, const String& string, uint64_t offset, uint64_t length) {
  call.txn.Charge(length / ChunkLayout::kNarrowBytes);
  string.Read(offset, call.reply.BlankBulk(length));
}

}  // namespace scoria
