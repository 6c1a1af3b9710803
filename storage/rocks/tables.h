// Table files, one at a time, outside any open database. Damage is CorruptData, and any other failure a StorageError.
#pragma once

#include <string>

namespace scoria {

bool IsTableFile(const std::string& name);

// The same for every copy of a table, and for no other table of any store. It costs a few small reads.
std::string TableIdOf(const std::string& path);

// Reads every block, and compares its checksum.
void VerifyTable(const std::string& path);

}  // namespace scoria
