#include "server/dispatch/call.h"
namespace scoria {
CommandFamily CommandCommands() { return {}; }
}  // namespace scoria
