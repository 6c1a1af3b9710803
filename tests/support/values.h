// The replies that tests expect.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/value.h"

namespace scoria {

Value Ok();
Value Status(std::string_view text);
Value Err(std::string_view text);
Value Integer(int64_t number);
Value Bulk(std::string_view bytes);
Value Nil();       // As RESP2 has it.
Value NilArray();  // The same.
Value Array(std::vector<Value> elements);
Value BulkArray(const std::vector<std::string>& strings);

// The texts of an aggregate's elements, sorted.
std::vector<std::string> SortedTexts(const Value& value);
// The value that follows `name` in a map, or in its RESP2 form. Throws if there is none.
const Value& FieldOf(const Value& map, std::string_view name);
// The same for a `name:value` line of INFO.
std::string InfoField(const Value& info, std::string_view name);

std::string ToString(const Value& value);
void PrintTo(const Value& value, std::ostream* out);

}  // namespace scoria
