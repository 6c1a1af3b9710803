#pragma once

#include <map>
#include <string>

namespace scoria {

struct CommandEntry;

// What `rename-command` has done: the command that each name, in lower case, now stands for. Null if the name has been
// taken away. Only requests go by these. ACL rules, statistics and errors keep the usual names, as in Redis.
using Renames = std::map<std::string, const CommandEntry*>;

}  // namespace scoria
