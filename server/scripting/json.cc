// The `cjson` library: the stock one, within a script's limits.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "server/scripting/guard.h"
#include "server/scripting/json_arrays.h"
#include "server/scripting/libraries.h"

extern "C" int luaopen_cjson(lua_State* lua);

namespace scoria {
namespace {

constexpr const char* kMarksArrays = "decode_array_with_array_mt";
constexpr const char* kSparseRatio = "sparse_ratio";
constexpr const char* kSparseSafe = "sparse_safe";
constexpr int kMaxJsonDepth = 1000;
constexpr size_t kJsonBytesPerUnit = 256;

// Each cjson keeps its settings in a userdata, the first upvalue of its functions. Ours are in that one's environment.
double KeptSetting(lua_State* lua, const char* name, double usual) {
  lua_getfenv(lua, lua_upvalueindex(1));
  lua_getfield(lua, -1, name);
  const double value = lua_isnil(lua, -1) ? usual : lua_tonumber(lua, -1);
  lua_pop(lua, 2);
  return value;
}

void Remember(lua_State* lua, const char* name, double value) {
  lua_getfenv(lua, lua_upvalueindex(1));
  lua_pushnumber(lua, value);
  lua_setfield(lua, -2, name);
  lua_pop(lua, 1);
}

// cjson's buffer is outside Lua's heap, and its size is an int (CVE-2022-24834).
size_t MaxJsonBytes(lua_State* lua) { return std::min<size_t>(Interpreter::Of(lua).max_bytes(), INT32_MAX / 16); }

// Works out about how long a value's JSON will be, and raises an error as soon as that is too long. A small value can
// make a long text, by holding one table many times over, or by having holes.
class JsonMeasure {
 public:
  explicit JsonMeasure(lua_State* lua) : lua_(lua), max_bytes_(MaxJsonBytes(lua)) {}

  // The value on top of the stack.
  void AddValue(int depth) {
    AddScalar(-1);
    if (!lua_istable(lua_, -1)) return;
    if (depth > kMaxJsonDepth) luaL_error(lua_, "Cannot serialise, excessive nesting (%d)", depth);
    Interpreter::Of(lua_).Charge(1);
    luaL_checkstack(lua_, 3, "too deeply nested");
    has_mark_ |= IsMarkedArray(lua_);
    double items = 0;
    double length = 0;  // NaN unless it is an array.
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1), ++items) {
      const double index = lua_type(lua_, -2) == LUA_TNUMBER ? lua_tonumber(lua_, -2) : 0;
      length = index >= 1 && index == std::floor(index) ? std::max(length, index) : NAN;
      if (std::isnan(length)) AddScalar(-2);
      AddValue(depth + 1);
    }
    if (length > items && !IsTooSparse(length, items)) Add(sizeof "null" * std::min<double>(length - items, INT32_MAX));
  }

  size_t bytes() const { return bytes_; }
  bool has_mark() const { return has_mark_; }  // Of a table that is marked as an array.

 private:
  // Then cjson refuses it, or writes an object.
  bool IsTooSparse(double length, double items) const {
    const double ratio = KeptSetting(lua_, kSparseRatio, 2);
    return ratio > 0 && length > items * ratio && length > KeptSetting(lua_, kSparseSafe, 10);
  }

  void AddScalar(int index) {
    if (lua_type(lua_, index) != LUA_TSTRING) return Add(lua_type(lua_, index) == LUA_TNUMBER ? 16 : 6);
    const std::string_view text = ToBytes(lua_, index);
    Interpreter::Of(lua_).Charge(text.size() / kJsonBytesPerUnit);
    size_t bytes = text.size() + 3;
    for (const uint8_t c : text) bytes += c < ' ' || c == 0x7f ? 5 : c == '"' || c == '/' || c == '\\';
    Add(bytes);
  }

  void Add(size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > max_bytes_) luaL_error(lua_, "the JSON would be larger than maxmemory allows a script");
  }

  lua_State* const lua_;
  const size_t max_bytes_;
  size_t bytes_ = 0;
  bool has_mark_ = false;
};

int EncodeJson(lua_State* lua) {
  JsonMeasure measure(lua);
  if (lua_gettop(lua) == 1) measure.AddValue(1);
  Interpreter::Of(lua).Charge(measure.bytes() / kJsonBytesPerUnit);
  Interpreter::Of(lua).Borrow(2 * measure.bytes());
  if (measure.bytes() > (1 << 20)) Interpreter::Of(lua).Taint();  // It keeps the buffer.
  if (!measure.has_mark()) return Original(lua);
  const EmptyArrays arrays;
  arrays.FillInValue(lua);
  Original(lua);
  PushBytes(lua, arrays.EmptyText(ToBytes(lua, -1)));
  return 1;
}

int SetSparseness(lua_State* lua) {
  // The original may store one argument and then refuse another, so assume the worst until it has returned.
  Remember(lua, kSparseRatio, 0);
  const int results = Tainting(lua);
  Remember(lua, kSparseRatio, lua_tonumber(lua, -2));
  Remember(lua, kSparseSafe, lua_tonumber(lua, -1));
  return results;
}

bool MarksArrays(lua_State* lua) { return KeptSetting(lua, kMarksArrays, 0) != 0; }

int SetMarksArrays(lua_State* lua) {
  static constexpr const char* kChoices[] = {"off", "on", nullptr};
  luaL_argcheck(lua, lua_gettop(lua) <= 1, 2, "found too many arguments");
  if (!lua_isnoneornil(lua, 1)) {
    Interpreter::Of(lua).Taint();
    Remember(lua, kMarksArrays,
             lua_isboolean(lua, 1) ? lua_toboolean(lua, 1) : luaL_checkoption(lua, 1, nullptr, kChoices));
  }
  lua_pushboolean(lua, MarksArrays(lua));
  return 1;
}

int Decode(lua_State* lua) {
  const size_t size = ToBytes(lua, 1).size();
  if (size > MaxJsonBytes(lua)) return luaL_error(lua, "the JSON is larger than maxmemory allows a script");
  return Interpreter::Of(lua).Prepaid(size / kJsonBytesPerUnit, [&] { return Original(lua); });
}

int DecodeJson(lua_State* lua) {
  Decode(lua);  // The text as it was given comes first, so that an error names the right place.
  if (!MarksArrays(lua)) return 1;
  const EmptyArrays arrays;
  if (const std::string filled = arrays.FillInText(ToBytes(lua, 1)); filled.size() > lua_objlen(lua, 1)) {
    lua_settop(lua, 0);
    PushBytes(lua, filled);
    Decode(lua);
  }
  arrays.MarkAndEmptyValue(lua);
  return 1;
}

// cjson recurses on the C stack.
int LimitingDepth(lua_State* lua) {
  luaL_argcheck(lua, luaL_optnumber(lua, 1, 1) <= kMaxJsonDepth, 1, "expected an integer of at most 1000");
  return Tainting(lua);
}

int NewJson(lua_State* lua);

void AddArraySetting(lua_State* lua) {
  lua_getfield(lua, -1, "decode");
  lua_getupvalue(lua, -1, 1);
  lua_newtable(lua);
  lua_setfenv(lua, -2);
  lua_pushcclosure(lua, SetMarksArrays, 1);
  lua_setfield(lua, -3, kMarksArrays);
  lua_pop(lua, 1);
}

void GuardJson(lua_State* lua) {
  AddArraySetting(lua);
  Guard(lua, "encode", EncodeJson);
  Guard(lua, "decode", DecodeJson);
  Guard(lua, "new", NewJson);
  Guard(lua, "encode_sparse_array", SetSparseness);
  for (const char* name : {"encode_max_depth", "decode_max_depth"}) Guard(lua, name, LimitingDepth);
  for (const char* name :
       {"encode_number_precision", "encode_keep_buffer", "encode_invalid_numbers", "decode_invalid_numbers"}) {
    Guard(lua, name, Tainting);
  }
}

int NewJson(lua_State* lua) {
  Original(lua);
  GuardJson(lua);
  return 1;
}

}  // namespace

int OpenJson(lua_State* lua) {
  OpenStock(lua, luaopen_cjson);
  GuardJson(lua);
  return 1;
}

// Called without arguments, each function gives its values.
std::string DescribeJsonSettings(lua_State* lua) {
  std::string code;
  lua_getglobal(lua, "cjson");
  const int library = lua_gettop(lua);
  for (const char* name : {"encode_sparse_array", "encode_max_depth", "decode_max_depth", "encode_number_precision",
                           "encode_keep_buffer", "encode_invalid_numbers", "decode_invalid_numbers", kMarksArrays}) {
    lua_getfield(lua, library, name);
    lua_call(lua, 0, LUA_MULTRET);
    code += fmt::format("cjson.{}(", name);
    for (int index = library + 1; index <= lua_gettop(lua); ++index) {
      if (lua_isboolean(lua, index)) code += lua_toboolean(lua, index) != 0 ? "true" : "false";
      else code += fmt::format("'{}'", ToBytes(lua, index));
      code += index < lua_gettop(lua) ? "," : ")";
    }
    lua_settop(lua, library);
  }
  return code;
}

}  // namespace scoria
