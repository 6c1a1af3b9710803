// What it takes for a value of each type to be sound.
#pragma once

#include "storage/values/check_value.h"

namespace scoria {

void CheckString(ValueChecker& value);
void CheckList(ValueChecker& value);
void CheckSet(ValueChecker& value);
void CheckSortedSet(ValueChecker& value);
void CheckHash(ValueChecker& value);
void CheckStream(ValueChecker& value);
void CheckBloomFilter(ValueChecker& value);
void CheckCuckooFilter(ValueChecker& value);
void CheckJson(ValueChecker& value);

}  // namespace scoria
