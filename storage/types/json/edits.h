// Changes to a document's values. None moves anything that starts before the node that it is given, or that node. So
// the matches of a path stay valid if they are edited from the last in the text to the first.
//
// Values and names are canonical JSON. Each function may throw LimitExceeded.
#pragma once

#include <cstdint>
#include <string_view>

#include "storage/types/json/node.h"

namespace scoria::json {

// Leaves out repeats, and the nodes that lie within others. Returns the rest from the last in the text to the first.
Nodes Outermost(Nodes nodes);

void Replace(const Node& node, std::string_view value);
void AppendToString(const Node& string, std::string_view quoted);
// The object must lack the name.
void AddMember(const Node& object, std::string_view name, std::string_view value);
// `values` are parted by commas. An `index` past the last element appends them.
void InsertElements(const Node& array, uint64_t index, std::string_view values);
// The elements must exist.
void RemoveElements(const Node& array, uint64_t first, uint64_t count);

// Takes what Outermost gives, but not the root. As in RedisJSON, an object's last member moves into the gap.
void Remove(const Nodes& nodes);

// RFC 7396. The patch is of another text.
void Merge(const Node& target, const Node& patch);

}  // namespace scoria::json
