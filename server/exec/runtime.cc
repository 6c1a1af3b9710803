#include "server/exec/runtime.h"

#include "storage/engine/store.h"

namespace scoria {

int64_t Runtime::NowMs() const { return store.clock().NowMs(); }

}  // namespace scoria
