// Unions, intersections and differences, a member at a time. Large sets are all in the order of one hash, so they are
// merged as they are read, and memory does not grow with their size.
#pragma once

#include <span>

#include "storage/types/set.h"

namespace scoria {

// Gets each member of a result once, and returns false to hear no more. It must not change the sets.
using MemberSink = absl::FunctionRef<bool(std::string_view member)>;

// Each needs at least one set.
using SetOperation = void (*)(std::span<const Set> sets, MemberSink sink);
void Union(std::span<const Set> sets, MemberSink sink);
void Intersection(std::span<const Set> sets, MemberSink sink);
void Difference(std::span<const Set> sets, MemberSink sink);  // The first, less the others.

}  // namespace scoria
