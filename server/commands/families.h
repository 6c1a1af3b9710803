#pragma once

#include <vector>

#include "server/dispatch/command.h"

namespace scoria {

// Each is defined beside its handlers.
CommandFamily ClientCommands();
CommandFamily CommandCommands();
CommandFamily ConfigCommands();
CommandFamily ConnectionCommands();
CommandFamily CounterCommands();
CommandFamily DatabaseCommands();
CommandFamily ExpiryCommands();
CommandFamily HashCommands();
CommandFamily InfoCommands();
CommandFamily KeyCommands();
CommandFamily KeyMemoryCommands();
CommandFamily LcsCommands();
CommandFamily ScanCommands();
CommandFamily ServerCommands();
CommandFamily StringCommands();

// clang-format off
inline std::vector<CommandFamily> AllFamilies() {
  return {
      ClientCommands(),
      CommandCommands(),
      ConfigCommands(),
      ConnectionCommands(),
      CounterCommands(),
      DatabaseCommands(),
      ExpiryCommands(),
      HashCommands(),
      InfoCommands(),
      KeyCommands(),
      KeyMemoryCommands(),
      LcsCommands(),
      ScanCommands(),
      ServerCommands(),
      StringCommands(),
  };
}
// clang-format on

}  // namespace scoria
