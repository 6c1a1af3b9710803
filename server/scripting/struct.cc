// The `struct` library, which lays values out as C does.
//
//   < >  little- and big-endian     ![n]  align to at most n bytes        x  a zero byte
//   b B h H l L T i[n] I[n]  integers; a capital is unsigned              f d  floats
//   c[n]  n bytes; c0 is all of the string, or as many as the number before it says        s  ends with a zero byte
#include <algorithm>
#include <bit>
#include <cctype>
#include <lua.hpp>
#include <optional>

#include "encoding/byte_order.h"
#include "server/scripting/interpreter.h"
#include "server/scripting/libraries.h"

namespace scoria {
namespace {

constexpr size_t kMaxIntegerBytes = 32;

struct Field {
  char kind;  // One of i, I, f, c, s and x.
  size_t size;
  size_t padding;
};

class Format {
 public:
  explicit Format(lua_State* lua) : lua_(lua), rest_(luaL_checkstring(lua, 1)) {
    Interpreter::Of(lua).Charge(rest_.size() / 16);
  }

  bool big_endian() const { return big_endian_; }

  // The next field, for data that has reached `offset`.
  std::optional<Field> Next(size_t offset) {
    while (!rest_.empty()) {
      const char letter = rest_.front();
      rest_.remove_prefix(1);
      const char integer = std::isupper(static_cast<unsigned char>(letter)) ? 'I' : 'i';
      switch (letter) {
        case ' ': break;
        case '<':
        case '>': big_endian_ = letter == '>'; break;
        case '!': SetAlignment(Count(8)); break;
        case 'b':
        case 'B': return Aligned(integer, 1, offset);
        case 'h':
        case 'H': return Aligned(integer, 2, offset);
        case 'l':
        case 'L':
        case 'T': return Aligned(integer, 8, offset);
        case 'i':
        case 'I': return Aligned(integer, Count(4), offset);
        case 'f': return Aligned('f', 4, offset);
        case 'd': return Aligned('f', 8, offset);
        case 'c': return Field{'c', Count(1), 0};
        case 's': return Field{'s', 0, 0};
        case 'x': return Field{'x', 1, 0};
        default: luaL_argerror(lua_, 1, lua_pushfstring(lua_, "invalid format option '%c'", letter));
      }
    }
    return std::nullopt;
  }

 private:
  size_t Count(size_t otherwise) {
    if (rest_.empty() || !std::isdigit(static_cast<unsigned char>(rest_.front()))) return otherwise;
    size_t count = 0;
    for (; !rest_.empty() && std::isdigit(static_cast<unsigned char>(rest_.front())); rest_.remove_prefix(1)) {
      count = count * 10 + (rest_.front() - '0');
      if (count > INT32_MAX) luaL_error(lua_, "integral size overflow");
    }
    return count;
  }

  void SetAlignment(size_t bytes) {
    if (!std::has_single_bit(bytes)) luaL_error(lua_, "alignment %d is not a power of 2", int(bytes));
    alignment_ = bytes;
  }

  Field Aligned(char kind, size_t size, size_t offset) const {
    if (size > kMaxIntegerBytes)
      luaL_error(lua_, "integral size %d is larger than limit of %d", int(size), int{kMaxIntegerBytes});
    const size_t mask = std::clamp<size_t>(size, 1, alignment_) - 1;
    return {kind, size, (mask + 1 - (offset & mask)) & mask};
  }

  lua_State* lua_;
  std::string_view rest_;
  bool big_endian_ = std::endian::native == std::endian::big;
  size_t alignment_ = 1;
};

uint64_t BitsOf(const Field& field, double number) {
  if (field.kind == 'f')
    return field.size == 4 ? std::bit_cast<uint32_t>(static_cast<float>(number)) : std::bit_cast<uint64_t>(number);
  if (number >= 0 && number < 0x1p64) return static_cast<uint64_t>(number);
  return number >= -0x1p63 && number < 0 ? static_cast<int64_t>(number) : INT64_MIN;
}

double NumberOf(const Field& field, uint64_t bits) {
  if (field.kind == 'f')
    return field.size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
  if (field.kind == 'I' || field.size == 0) return static_cast<double>(bits);
  return static_cast<double>(SignExtended(bits, std::min<size_t>(field.size, 8)));
}

int PackStruct(lua_State* lua) {
  Format format(lua);
  std::string out;
  int argument = 1;
  while (const std::optional<Field> field = format.Next(out.size())) {
    out.append(field->padding, '\0');
    if (field->kind == 'x') {
      out += '\0';
    } else if (field->kind == 'c' || field->kind == 's') {
      const std::string_view bytes = ToBytes(lua, ++argument);
      luaL_argcheck(lua, bytes.size() >= field->size, argument + 1, "string too short");
      out.append(field->size == 0 ? bytes : bytes.substr(0, field->size)).append(field->kind == 's', '\0');
    } else {
      AppendLittleEndian(out, BitsOf(*field, luaL_checknumber(lua, ++argument)), field->size);
      if (format.big_endian()) std::reverse(out.end() - field->size, out.end());
    }
    if (out.size() > Interpreter::Of(lua).max_bytes()) return luaL_error(lua, "not enough memory");
  }
  PushBytes(lua, out);
  return 1;
}

int UnpackStruct(lua_State* lua) {
  Format format(lua);
  const std::string_view data = ToBytes(lua, 2);
  luaL_argcheck(lua, luaL_optinteger(lua, 3, 1) > 0, 3, "offset must be 1 or greater");
  size_t offset = luaL_optinteger(lua, 3, 1) - 1;
  const auto take = [&](size_t size) {
    luaL_argcheck(lua, offset <= data.size() && size <= data.size() - offset, 2, "data string too short");
    offset += size;
    return data.substr(offset - size, size);
  };
  lua_settop(lua, 2);
  while (std::optional<Field> field = format.Next(offset)) {
    luaL_checkstack(lua, 2, "too many results");
    take(field->padding);
    if (field->kind == 'x') {
      take(1);
    } else if (field->kind == 's') {
      const size_t end = data.find('\0', offset);
      if (end == std::string_view::npos) return luaL_error(lua, "unfinished string in data");
      PushBytes(lua, take(end - offset));
      take(1);
    } else if (field->kind == 'c') {
      if (field->size == 0) {
        if (lua_gettop(lua) == 2 || lua_isnumber(lua, -1) == 0)
          return luaL_error(lua, "format 'c0' needs a previous size");
        field->size = lua_tointeger(lua, -1);
        lua_pop(lua, 1);
      }
      PushBytes(lua, take(field->size));
    } else {
      std::string bytes(take(field->size));
      if (!format.big_endian()) std::ranges::reverse(bytes);
      lua_pushnumber(lua, NumberOf(*field, BigEndian(bytes)));
    }
  }
  lua_pushinteger(lua, static_cast<lua_Integer>(offset + 1));
  return lua_gettop(lua) - 2;
}

int Size(lua_State* lua) {
  Format format(lua);
  size_t size = 0;
  while (const std::optional<Field> field = format.Next(size)) {
    if (field->kind == 's') return luaL_argerror(lua, 1, "option 's' has no fixed size");
    if (field->kind == 'c' && field->size == 0) return luaL_argerror(lua, 1, "option 'c0' has no fixed size");
    size += field->padding + field->size;
  }
  lua_pushinteger(lua, static_cast<lua_Integer>(size));
  return 1;
}

}  // namespace

int OpenStruct(lua_State* lua) {
  static constexpr luaL_Reg kFunctions[] = {{"pack", PackStruct}, {"unpack", UnpackStruct}, {"size", Size}, {}};
  lua_newtable(lua);
  luaL_register(lua, nullptr, kFunctions);
  return 1;
}

}  // namespace scoria
