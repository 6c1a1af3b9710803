#include "server/dispatch/call.h"
namespace scoria {
CommandFamily InfoCommands() { return {}; }
}  // namespace scoria
