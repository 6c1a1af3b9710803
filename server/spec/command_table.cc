#include "server/spec/command_table.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cassert>
#include <map>

#include "base/text.h"
#include "server/spec/command_error.h"

namespace scoria {
namespace {

constexpr size_t kMaxNameBytes = 48;
constexpr size_t kMaxNewNameBytes = 1024;

constexpr CategoryName kCategoryNames[] = {
    {kKeyspaceCategory, "keyspace"},
    {kReadCategory, "read"},
    {kWriteCategory, "write"},
    {kSetCategory, "set"},
    {kSortedSetCategory, "sortedset"},
    {kListCategory, "list"},
    {kHashCategory, "hash"},
    {kStringCategory, "string"},
    {kBitmapCategory, "bitmap"},
    {kHyperLogLogCategory, "hyperloglog"},
    {kGeoCategory, "geo"},
    {kStreamCategory, "stream"},
    {kPubSubCategory, "pubsub"},
    {kAdminCategory, "admin"},
    {kFastCategory, "fast"},
    {kSlowCategory, "slow"},
    {kBlockingCategory, "blocking"},
    {kDangerousCategory, "dangerous"},
    {kConnectionCategory, "connection"},
    {kTransactionCategory, "transaction"},
    {kScriptingCategory, "scripting"},
    {kBloomCategory, "bloom"},
    {kCuckooCategory, "cuckoo"},
    {kJsonCategory, "json"},
};

uint32_t ImpliedCategories(const CommandEntry& command) {
  uint32_t categories = command.has(kFast) ? kFastCategory : kSlowCategory;
  if (command.has(kWrite)) categories |= kWriteCategory;
  if (command.has(kReadOnly) && !(command.categories & kScriptingCategory)) categories |= kReadCategory;
  if (command.has(kAdmin)) categories |= kAdminCategory | kDangerousCategory;
  if (command.has(kPubSub)) categories |= kPubSubCategory;
  if (command.has(kBlocking)) categories |= kBlockingCategory;
  return categories;
}

std::string_view ContainerName(std::string_view name) { return name.substr(0, name.find('|')); }

class Table {
 public:
  Table(std::span<const CommandFamily> families, void (*help)(Call&)) {
    for (const CommandFamily& family : families) {
      for (const Command& command : family.commands) Add(command, family);
    }
    for (const CommandFamily& family : families) {
      for (const Command& command : family.commands) AddContainerAndHelp(command, family, help);
    }
    entries_.reserve(rows_.size());
    for (const auto& [name, row] : rows_) {
      CommandEntry& entry = entries_.emplace_back(row);
      entry.name = name;
      entry.id = entries_.size() - 1;
      by_name_[entry.name] = &entry;
      if (ContainerName(name) == name) continue;
      CommandEntry* const container = by_name_.at(ContainerName(name));
      container->subcommands.push_back(&entry);
      entry.container = container;
    }
  }

  std::span<const CommandEntry> entries() const { return entries_; }

  const CommandEntry* Find(std::string_view name) const {
    if (name.size() > kMaxNameBytes) return nullptr;
    char lowercase[kMaxNameBytes];
    std::ranges::transform(name, lowercase, absl::ascii_tolower);
    const auto found = by_name_.find(std::string_view(lowercase, name.size()));
    return found == by_name_.end() ? nullptr : found->second;
  }

 private:
  void Add(const Command& command, const CommandFamily& family) {
    CommandEntry entry{command};
    entry.group = family.group;
    entry.categories |= family.categories;
    entry.categories |= ImpliedCategories(entry);
    rows_.try_emplace(std::string(command.name), std::move(entry));
  }

  void AddContainerAndHelp(const Command& command, const CommandFamily& family, void (*run_help)(Call&)) {
    const std::string container(ContainerName(command.name));
    if (container == command.name) return;
    const std::string help = container + "|help";
    Add({.name = container, .arity = AtLeast(2), .summary = "Takes a subcommand."}, {.group = family.group});
    Add({.name = help, .arity = Exactly(2), .flags = kAnyTime, .run = run_help, .summary = "Lists the subcommands."},
        family);
  }

  std::map<std::string, CommandEntry> rows_;
  std::vector<CommandEntry> entries_;
  absl::flat_hash_map<std::string_view, CommandEntry*> by_name_;
};

const Table* installed_table = nullptr;

const Table& TheTable() {
  assert(installed_table != nullptr);
  return *installed_table;
}

CommandError UnknownCommandError(Request request) {
  constexpr size_t kMaxBytes = 128;
  std::string arguments;
  for (size_t i = 1; i < request.size() && arguments.size() < kMaxBytes; ++i) {
    arguments += fmt::format("'{}' ", Excerpt(request[i], kMaxBytes - arguments.size()));
  }
  return Error("unknown command '{}'{}{}", Excerpt(request[0]),
               arguments.empty() ? "" : ", with args beginning with: ", arguments);
}

const CommandEntry* FindTopLevel(std::string_view name, const Renames& renames) {
  if (!renames.empty() && name.size() <= kMaxNewNameBytes) {
    if (const auto renamed = renames.find(Lowercase(name)); renamed != renames.end()) return renamed->second;
  }
  const CommandEntry* const command = FindCommand(name);
  return command != nullptr && command->container == nullptr ? command : nullptr;
}

}  // namespace

void InstallCommands(std::span<const CommandFamily> families, void (*help)(Call&)) {
  static const Table table(families, help);
  installed_table = &table;
}

std::span<const CommandEntry> AllCommands() { return TheTable().entries(); }

const CommandEntry* FindCommand(std::string_view name) { return TheTable().Find(name); }

const CommandEntry* FindCommand(Request request, const Renames& renames) {
  const CommandEntry* const command = FindTopLevel(request[0], renames);
  if (command == nullptr || command->subcommands.empty() || request.size() == 1) return command;
  return FindCommand(fmt::format("{}|{}", command->name, request[1].substr(0, kMaxNameBytes)));
}

const CommandEntry& ResolveCommand(Request request, const Renames& renames) {
  if (const CommandEntry* const command = FindCommand(request, renames)) return *command;
  if (FindTopLevel(request[0], renames) == nullptr) throw UnknownCommandError(request);
  throw Error("unknown subcommand '{}'. Try {} HELP.", Excerpt(request[1]), Uppercase(request[0]));
}

void RenameCommand(Renames& renames, std::string_view name, std::string_view new_name) {
  const CommandEntry* const command = FindTopLevel(name, renames);
  if (command == nullptr) throw CommandError("there is no such command");
  if (new_name.size() > kMaxNewNameBytes)
    throw CommandError(fmt::format("a name has at most {} bytes", kMaxNewNameBytes));
  renames[Lowercase(name)] = nullptr;
  if (new_name.empty()) return;
  if (FindTopLevel(new_name, renames) != nullptr) throw CommandError("another command has the new name");
  renames[Lowercase(new_name)] = command;
}

bool IsTakenAway(const CommandEntry& command, const Renames& renames) {
  const CommandEntry* const top = command.container != nullptr ? command.container : &command;
  return renames.contains(std::string(top->name)) &&
         std::ranges::none_of(renames, [&](const auto& entry) { return entry.second == top; });
}

std::span<const CategoryName> AllCategories() { return kCategoryNames; }

std::optional<Category> FindCategory(std::string_view name) {
  for (const CategoryName& entry : kCategoryNames) {
    if (EqualsIgnoringCase(entry.name, name)) return entry.category;
  }
  return std::nullopt;
}

}  // namespace scoria
