#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/spec/command.h"
#include "server/spec/renames.h"

namespace scoria {

// A command's row, with what the table works out from it. `categories` is complete.
struct CommandEntry : Command {
  size_t id = 0;  // Its position in AllCommands.
  std::string_view group;
  const CommandEntry* container = nullptr;
  std::vector<const CommandEntry*> subcommands;

  bool has(uint32_t any_of_flags) const { return (flags & any_of_flags) != 0; }
  bool accepts(size_t words) const { return arity >= 0 ? words == size_t(arity) : words >= size_t(-arity); }
};

// Makes the table, which is the same for the whole process. Call it once, before anything else here. `help` is the
// handler of the HELP subcommand that each container is given.
void InstallCommands(std::span<const CommandFamily> families, void (*help)(Call&));

// Every command, container and subcommand, in order of name.
std::span<const CommandEntry> AllCommands();

// By a name such as "GET" or "config|get", in any case. Null if there is none.
const CommandEntry* FindCommand(std::string_view name);
// The command or subcommand that a request names, whatever its arity. Null if there is none.
const CommandEntry* FindCommand(Request request, const Renames& renames);

// The same, but throws Redis's errors for an unknown name.
const CommandEntry& ResolveCommand(Request request, const Renames& renames);

// An empty `new_name` takes the command away. Throws CommandError.
void RenameCommand(Renames& renames, std::string_view name, std::string_view new_name);
bool IsTakenAway(const CommandEntry& command, const Renames& renames);

struct CategoryName {
  Category category;
  std::string_view name;
};
std::span<const CategoryName> AllCategories();
std::optional<Category> FindCategory(std::string_view name);

}  // namespace scoria
