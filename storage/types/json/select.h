#pragma once

#include "storage/types/json/node.h"
#include "storage/types/json/path.h"

namespace scoria::json {

// The values that a path matches, in RedisJSON's order. One may come twice, or lie within another. Throws LimitExceeded
// if that takes more than the text's meter allows.
Nodes Select(const Node& root, const Path& path);
// The same for all of the path but its last step.
Nodes SelectParents(const Node& root, const Path& path);

}  // namespace scoria::json
