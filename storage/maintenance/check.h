// The whole-store check. It verifies RocksDB's checksums, and recomputes everything that is stored twice: key counts,
// the expiry index, the ownership of objects, the size of each value, and each tree with whatever it indexes.
//
// It writes nothing, ignores the clock, and takes memory that does not grow with the data.
#pragma once

#include <string>
#include <vector>

#include "base/progress.h"

namespace scoria {

class Disk;

// Returns the problems in words, up to a hundred and then a count of the rest: none if all is well. Nothing else may
// write meanwhile.
std::vector<std::string> CheckDisk(const Disk& disk, const Progress& progress = IgnoreProgress);

}  // namespace scoria
