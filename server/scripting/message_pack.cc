// The `cmsgpack` library: MessagePack without its extension types.
#include <bit>
#include <cmath>
#include <lua.hpp>

#include "encoding/byte_order.h"
#include "server/scripting/interpreter.h"
#include "server/scripting/libraries.h"

namespace scoria {
namespace {

constexpr int kMaxPackedDepth = 16;  // Deeper tables pack as nil, as in Redis, which also ends cycles.
constexpr int kMaxUnpackedDepth = 1000;
constexpr size_t kBytesPerUnit = 256;

enum Tag : uint8_t {
  kFixMap = 0x80,
  kFixArray = 0x90,
  kFixString = 0xa0,
  kNil = 0xc0,
  kFalse = 0xc2,
  kTrue = 0xc3,
  kBinary8 = 0xc4,
  kBinary32 = 0xc6,
  kFloat32 = 0xca,
  kFloat64 = 0xcb,
  kUnsigned8 = 0xcc,
  kUnsigned64 = 0xcf,
  kSigned8 = 0xd0,
  kSigned64 = 0xd3,
  kString8 = 0xd9,
  kString32 = 0xdb,
  kArray16 = 0xdc,
  kArray32 = 0xdd,
  kMap16 = 0xde,
  kMap32 = 0xdf,
  kNegativeFixInt = 0xe0,
};

// The widths 1, 2, 4 and 8 are ranks 0 to 3.
int RankToHold(uint64_t magnitude) {
  return (magnitude > UINT8_MAX) + (magnitude > UINT16_MAX) + (magnitude > UINT32_MAX);
}

class Packer {
 public:
  explicit Packer(lua_State* lua) : lua_(lua) {}

  // The value on top of the stack.
  void Pack(int depth) {
    if (out_.size() > Interpreter::Of(lua_).max_bytes()) luaL_error(lua_, "not enough memory");
    switch (lua_type(lua_, -1)) {
      case LUA_TBOOLEAN: return Put(lua_toboolean(lua_, -1) != 0 ? kTrue : kFalse);
      case LUA_TNUMBER: return PackNumber(lua_tonumber(lua_, -1));
      case LUA_TSTRING: return PackString(ToBytes(lua_, -1));
      case LUA_TTABLE: return depth < kMaxPackedDepth ? PackTable(depth) : Put(kNil);
      default: return Put(kNil);
    }
  }

  const std::string& bytes() const { return out_; }

 private:
  void Put(int tag, uint64_t number = 0, int width = 0) {
    out_ += static_cast<char>(tag);
    AppendBigEndian(out_, number, width);
  }

  void PackNumber(double number) {
    if (number != std::floor(number) || number < -0x1p63 || number >= 0x1p63) {
      const auto narrow = static_cast<float>(number);
      return narrow == number ? Put(kFloat32, std::bit_cast<uint32_t>(narrow), 4)
                              : Put(kFloat64, std::bit_cast<uint64_t>(number), 8);
    }
    const auto integer = static_cast<int64_t>(number);
    if (integer >= -32 && integer <= INT8_MAX) return Put(static_cast<int>(integer));
    const int rank = RankToHold(integer >= 0 ? integer : 2 * static_cast<uint64_t>(~integer));
    Put((integer >= 0 ? kUnsigned8 : kSigned8) + rank, integer, 1 << rank);
  }

  void PackString(std::string_view bytes) {
    Interpreter::Of(lua_).Charge(bytes.size() / kBytesPerUnit);
    const int rank = RankToHold(bytes.size());
    bytes.size() < 32 ? Put(kFixString + static_cast<int>(bytes.size()))
                      : Put(kString8 + rank, bytes.size(), 1 << rank);
    out_ += bytes;
  }

  void PutCount(Tag fixed, Tag wide, size_t count) {
    if (count < 16) Put(fixed + static_cast<int>(count));
    else count <= UINT16_MAX ? Put(wide, count, 2) : Put(wide + 1, count, 4);
  }

  // An array if its keys are exactly 1 to n.
  void PackTable(int depth) {
    luaL_checkstack(lua_, 4, "too deeply nested");
    size_t count = 0;
    double highest = 0;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1), ++count) {
      const double index = lua_type(lua_, -2) == LUA_TNUMBER ? lua_tonumber(lua_, -2) : 0;
      highest = index >= 1 && index == std::floor(index) ? std::max(highest, index) : INFINITY;
    }
    Interpreter::Of(lua_).Charge(1 + count / 16);
    if (highest == static_cast<double>(count)) {
      PutCount(kFixArray, kArray16, count);
      for (size_t index = 1; index <= count; ++index, lua_pop(lua_, 1)) {
        lua_rawgeti(lua_, -1, static_cast<int>(index));
        Pack(depth + 1);
      }
      return;
    }
    PutCount(kFixMap, kMap16, count);
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1)) {
      lua_pushvalue(lua_, -2);
      Pack(depth + 1);
      lua_pop(lua_, 1);
      Pack(depth + 1);
    }
  }

  lua_State* lua_;
  std::string out_;
};

class Unpacker {
 public:
  Unpacker(lua_State* lua, std::string_view bytes) : lua_(lua), rest_(bytes) {}

  size_t left() const { return rest_.size(); }

  // Pushes the next value.
  void Unpack(int depth) {
    if (depth > kMaxUnpackedDepth) luaL_error(lua_, "Too deeply nested input.");
    luaL_checkstack(lua_, 3, "too many return values at once; use unpack_one or unpack_limit instead.");
    const int tag = static_cast<int>(Number(1));
    const auto within = [&](int first, int last) { return tag >= first && tag <= last; };
    if (tag < kFixMap || tag >= kNegativeFixInt) lua_pushnumber(lua_, static_cast<int8_t>(tag));
    else if (tag < kFixArray) UnpackMap(tag - kFixMap, depth);
    else if (tag < kFixString) UnpackArray(tag - kFixArray, depth);
    else if (tag < kNil) PushBytes(lua_, Take(tag - kFixString));
    else if (tag == kNil) lua_pushnil(lua_);
    else if (within(kFalse, kTrue)) lua_pushboolean(lua_, tag - kFalse);
    else if (within(kBinary8, kBinary32)) PushBytes(lua_, Take(Number(1 << (tag - kBinary8))));
    else if (within(kString8, kString32)) PushBytes(lua_, Take(Number(1 << (tag - kString8))));
    else if (tag == kFloat32) lua_pushnumber(lua_, std::bit_cast<float>(static_cast<uint32_t>(Number(4))));
    else if (tag == kFloat64) lua_pushnumber(lua_, std::bit_cast<double>(Number(8)));
    else if (within(kUnsigned8, kUnsigned64))
      lua_pushnumber(lua_, static_cast<double>(Number(1 << (tag - kUnsigned8))));
    else if (within(kSigned8, kSigned64)) lua_pushnumber(lua_, static_cast<double>(Signed(1 << (tag - kSigned8))));
    else if (within(kArray16, kArray32)) UnpackArray(Number(2 << (tag - kArray16)), depth);
    else if (within(kMap16, kMap32)) UnpackMap(Number(2 << (tag - kMap16)), depth);
    else luaL_error(lua_, "Bad data format in input.");
  }

 private:
  std::string_view Take(size_t size) {
    if (size > rest_.size()) luaL_error(lua_, "Missing bytes in input.");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  uint64_t Number(int width) { return BigEndian(Take(width)); }
  int64_t Signed(int width) { return SignExtended(Number(width), width); }

  void UnpackArray(uint64_t count, int depth) {
    lua_newtable(lua_);
    for (uint64_t index = 1; index <= count; ++index) {
      Unpack(depth + 1);
      lua_rawseti(lua_, -2, static_cast<int>(index));
    }
  }

  void UnpackMap(uint64_t count, int depth) {
    for (lua_newtable(lua_); count > 0; --count) {
      Unpack(depth + 1);
      Unpack(depth + 1);
      lua_rawset(lua_, -3);
    }
  }

  lua_State* lua_;
  std::string_view rest_;
};

int Pack(lua_State* lua) {
  const int values = lua_gettop(lua);
  if (values == 0) return luaL_argerror(lua, 0, "MessagePack pack needs input.");
  Packer packer(lua);
  for (int index = 1; index <= values; ++index, lua_pop(lua, 1)) {
    lua_pushvalue(lua, index);
    packer.Pack(0);
  }
  PushBytes(lua, packer.bytes());
  return 1;
}

// Returns up to `limit` values. Unless it is to return all from the start, they follow the offset at which it stopped,
// or -1 at the end.
int UnpackFrom(lua_State* lua, lua_Integer limit, lua_Integer offset) {
  const std::string_view bytes = ToBytes(lua, 1);
  if (offset < 0 || limit < 0) return luaL_error(lua, "Invalid request to unpack with a negative offset or limit.");
  if (offset > std::ssize(bytes))
    return luaL_error(lua, "Start offset %d greater than input length %d.", int(offset), int(bytes.size()));
  Interpreter::Of(lua).Charge(bytes.size() / kBytesPerUnit);
  const bool all = limit == 0 && offset == 0;
  lua_settop(lua, 1);
  Unpacker unpacker(lua, bytes.substr(offset));
  while (unpacker.left() > 0 && (all || lua_gettop(lua) <= limit)) unpacker.Unpack(0);
  if (!all) {
    lua_pushinteger(lua, unpacker.left() == 0 ? -1 : static_cast<lua_Integer>(bytes.size() - unpacker.left()));
    lua_insert(lua, 2);
  }
  return lua_gettop(lua) - 1;
}

}  // namespace

int OpenMessagePack(lua_State* lua) {
  static constexpr luaL_Reg kFunctions[] = {
      {"pack", Pack},
      {"unpack", [](lua_State* inner) { return UnpackFrom(inner, 0, 0); }},
      {"unpack_one", [](lua_State* inner) { return UnpackFrom(inner, 1, luaL_optinteger(inner, 2, 0)); }},
      {"unpack_limit",
       [](lua_State* inner) { return UnpackFrom(inner, luaL_checkinteger(inner, 2), luaL_optinteger(inner, 3, 0)); }},
      {},
  };
  lua_newtable(lua);
  luaL_register(lua, nullptr, kFunctions);
  return 1;
}

}  // namespace scoria
