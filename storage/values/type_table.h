// All that the rest of the store needs to know of each data type. A new type is its own files, its ValueType and
// families in encoding/, a row here, and its commands.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "storage/values/dump.h"

namespace scoria {

class ValueChecker;

struct TypeRow {
  ValueType type;
  std::string_view name;         // As TYPE gives it.
  std::vector<Family> families;  // In which a large value has its rows.
  bool may_be_empty = false;
  std::string_view (*encoding)(const Key&);
  void (*check)(ValueChecker&);
  // See dump.h and load.h.
  std::optional<rdb::Form> (*choose_form)(Key&);
  void (*dump)(const Key&, rdb::Type, rdb::Output&);
  Key (*load)(Transaction&, rdb::Input&, rdb::Type);
};

const TypeRow& RowOf(ValueType type);

}  // namespace scoria
