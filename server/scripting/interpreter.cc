#include "server/scripting/interpreter.h"

#include <absl/cleanup/cleanup.h>

#include <cstdlib>
#include <lua.hpp>
#include <utility>

#include "server/scripting/sandbox.h"
#include "server/spec/command_error.h"
#include "storage/engine/transaction.h"

namespace scoria {
namespace {

constexpr int kInstructionsPerTick = 1000;
constexpr size_t kAllocatedBytesPerUnit = 2048;
constexpr size_t kSourceBytesPerUnit = 64;
constexpr size_t kBytesPerHold = 256 << 10;

// Thrown through Lua to unwind it. Raising a Lua error instead would run xpcall's handler with the hook turned off.
struct Unwind {};

}  // namespace

Interpreter::Interpreter() : lua_(lua_newstate(Allocate, this)) {
  if (lua_ == nullptr) throw std::bad_alloc();
  if (lua_cpcall(lua_, OpenSandbox, nullptr) == 0) return;
  lua_close(lua_);
  throw std::bad_alloc();
}

Interpreter::~Interpreter() { lua_close(lua_); }

Interpreter& Interpreter::Of(lua_State* lua) {
  void* self = nullptr;
  lua_getallocf(lua, &self);
  return *static_cast<Interpreter*>(self);
}

std::optional<std::string> Interpreter::Run(Supervisor& supervisor, size_t max_bytes,
                                            absl::FunctionRef<void(lua_State*)> body) {
  const lua_CFunction enter = [](lua_State* lua) {
    const auto work = *static_cast<decltype(body)*>(lua_touserdata(lua, 1));
    lua_settop(lua, 0);
    Of(lua).Shielded([&] { work(lua); });
    return 0;
  };
  if (bytes_ > max_bytes) lua_gc(lua_, LUA_GCCOLLECT, 0);  // The last run may have died for want of memory.
  supervisor_ = &supervisor;
  max_bytes_ = collect_at_bytes_ = max_bytes;
  held_bytes_ = bytes_ + kBytesPerHold;
  lua_sethook(lua_, OnHook, LUA_MASKCOUNT, kInstructionsPerTick);
  const int status = lua_cpcall(lua_, enter, &body);
  supervisor_ = nullptr;
  max_bytes_ = collect_at_bytes_ = SIZE_MAX;

  std::optional<std::string> error;
  if (status != 0) error = lua_type(lua_, -1) == LUA_TSTRING ? ToBytes(lua_, -1) : "unknown error";
  lua_settop(lua_, 0);
  if (abort_) std::rethrow_exception(std::exchange(abort_, nullptr));
  return error;
}

void Interpreter::Shielded(absl::FunctionRef<void()> work) {
  try {
    if (!abort_) return work();
  } catch (const std::exception&) {
    abort_ = std::current_exception();
  } catch (const Restart&) {
    abort_ = std::current_exception();
  }
  throw Unwind();
}

void Interpreter::Charge(uint64_t units) {
  Shielded([&] { supervisor_->Charge(units); });
}

int Interpreter::Prepaid(uint64_t units, absl::FunctionRef<int()> work) {
  Charge(units);
  prepaid_ = true;
  const absl::Cleanup reset = [this] { prepaid_ = false; };
  return work();
}

void Interpreter::Borrow(size_t bytes) {
  if (bytes_ + bytes <= held_bytes_) return;
  const size_t more = bytes_ + bytes + kBytesPerHold - held_bytes_;
  Shielded([&] { supervisor_->Hold(more); });
  held_bytes_ += more;
}

void Interpreter::OnHook(lua_State* lua, lua_Debug* /*event*/) {
  Interpreter& self = Of(lua);
  // After an abort it comes at every instruction, so that no loop around a pcall gets another turn.
  lua_sethook(lua, OnHook, LUA_MASKCOUNT, self.abort_ ? 1 : kInstructionsPerTick);
  self.Shielded([&] {
    self.supervisor_->Tick();
    if (self.bytes_ > self.collect_at_bytes_) self.Collect(lua);
  });
}

// Lua collects only when its heap has doubled, and cannot when an allocation fails. So the limit is applied here, to
// what is left after a collection.
void Interpreter::Collect(lua_State* lua) {
  supervisor_->Charge(bytes_ / kAllocatedBytesPerUnit);
  lua_gc(lua, LUA_GCCOLLECT, 0);
  if (bytes_ > max_bytes_) throw CommandError(OutOfMemoryText(max_bytes_));
  collect_at_bytes_ = std::max(max_bytes_, bytes_ + max_bytes_ / 8);
}

bool Interpreter::MayGrow(size_t old_size, size_t new_size) try {
  if (supervisor_ == nullptr) return true;
  const size_t bytes = bytes_ - old_size + new_size;
  if (new_size > max_bytes_ || bytes / 2 > max_bytes_) return false;
  if (bytes > collect_at_bytes_) lua_sethook(lua_, OnHook, LUA_MASKCOUNT, 1);
  if (prepaid_) return true;
  if (new_size >= kAllocatedBytesPerUnit) Charge(new_size / kAllocatedBytesPerUnit);
  Borrow(new_size - old_size);
  return true;
} catch (const Unwind&) {
  return false;
}

void* Interpreter::Allocate(void* self, void* block, size_t old_size, size_t new_size) {
  Interpreter& interpreter = *static_cast<Interpreter*>(self);
  if (new_size > old_size && !interpreter.MayGrow(old_size, new_size)) return nullptr;
  void* const resized = new_size == 0 ? (std::free(block), nullptr) : std::realloc(block, new_size);
  if (resized == nullptr && new_size > old_size) return nullptr;
  interpreter.bytes_ += new_size - old_size;
  return resized == nullptr && new_size > 0 ? block : resized;  // Lua takes it that shrinking never fails.
}

std::string OutOfMemoryText(size_t max_bytes) {
  return fmt::format("ERR the script needs more than the {} bytes that maxmemory allows one", max_bytes);
}

bool Compile(lua_State* lua, std::string_view source, const std::string& chunk_name) {
  if (source.starts_with(LUA_SIGNATURE[0])) {
    lua_pushliteral(lua, "attempt to load a binary chunk");
    return false;
  }
  Interpreter::Of(lua).Charge(source.size() / kSourceBytesPerUnit);
  // The parser does not protect the name from the collector (CVE-2025-49844), so the stack does.
  lua_pushstring(lua, chunk_name.c_str());
  const int status = luaL_loadbuffer(lua, source.data(), source.size(), lua_tostring(lua, -1));
  lua_remove(lua, -2);
  return status == 0;
}

std::string_view ToBytes(lua_State* lua, int index) {
  size_t size = 0;
  const char* const bytes = luaL_checklstring(lua, index, &size);
  return {bytes, size};
}

void PushBytes(lua_State* lua, std::string_view bytes) {
  lua_pushlstring(lua, bytes.empty() ? "" : bytes.data(), bytes.size());
}

void SetFunction(lua_State* lua, const char* name, lua_CFunction function) {
  lua_pushcfunction(lua, function);
  lua_setfield(lua, -2, name);
}

}  // namespace scoria
