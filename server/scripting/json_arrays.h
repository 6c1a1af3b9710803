// Redis's cjson can tell an empty array from an empty object: an array has a metatable with `__is_cjson_array` set.
// The stock one cannot, so on its way through it each empty array holds a placeholder, a random string.
#pragma once

#include <string>
#include <string_view>

struct lua_State;

namespace scoria {

// The values that these work on are on top of the stack, and are nested no deeper than the C stack allows.
class EmptyArrays {
 public:
  EmptyArrays();

  // Before decoding, and after it.
  std::string FillInText(std::string_view valid_json) const;
  void MarkAndEmptyValue(lua_State* lua) const;

  // Before encoding, which replaces the value with a copy, and after it.
  void FillInValue(lua_State* lua) const;
  std::string EmptyText(std::string_view json) const;

 private:
  void MarkWith(lua_State* lua, int metatable) const;

  std::string placeholder_;
};

// Whether the table on top of the stack is marked as an array.
bool IsMarkedArray(lua_State* lua);

}  // namespace scoria
