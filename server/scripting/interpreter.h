// A Lua 5.1 state that is safe to give a stranger's code: see libraries.h for what it offers.
//
// Two kinds of failure leave Lua code. An error is Lua's own, and pcall may catch it. An *abort* is a C++ exception,
// such as Restart or a kill. Lua's pcall swallows those too, so the interpreter remembers the exception, throws again
// at every chance until the script has unwound, and then rethrows it from Run.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct lua_State;
struct lua_Debug;

namespace scoria {

// Watches over a run. Any method may throw to abort it.
class Supervisor {
 public:
  virtual ~Supervisor() = default;
  virtual void Tick() = 0;                  // Every few microseconds of Lua code.
  virtual void Charge(uint64_t units) = 0;  // As Transaction's, before work that cannot be interrupted.
  virtual void Hold(size_t bytes) = 0;      // Before the run takes this much more memory.
};

// Used by one thread at a time.
class Interpreter {
 public:
  Interpreter();
  Interpreter(const Interpreter&) = delete;
  ~Interpreter();

  // Calls `body`, in which Lua's API may be used. Returns the text of a Lua error that left it, and rethrows an abort.
  // `max_bytes` limits what is live. Garbage may take as much again.
  std::optional<std::string> Run(Supervisor& supervisor, size_t max_bytes, absl::FunctionRef<void(lua_State*)> body);

  size_t bytes() const { return bytes_; }
  // A script may have changed a setting of a library, so that this one is no longer like the others.
  bool tainted() const { return tainted_; }
  void Untaint() { tainted_ = false; }

  // ---- For C functions that Lua calls. ----

  static Interpreter& Of(lua_State* lua);
  Supervisor& supervisor() const { return *supervisor_; }
  size_t max_bytes() const { return max_bytes_; }
  void Taint() { tainted_ = true; }
  // Runs C++ code on a script's behalf. Whatever it throws, but for Lua's own errors, is an abort.
  void Shielded(absl::FunctionRef<void()> work);
  void Charge(uint64_t units);
  // Tells the supervisor of memory that is about to be used outside Lua's heap, for a moment.
  void Borrow(size_t bytes);
  // Charges, and then runs C code that would leak if it were aborted: its allocations are not charged for.
  int Prepaid(uint64_t units, absl::FunctionRef<int()> work);

 private:
  static void* Allocate(void* self, void* block, size_t old_size, size_t new_size);
  static void OnHook(lua_State* lua, lua_Debug* event);
  bool MayGrow(size_t old_size, size_t new_size);
  void Collect(lua_State* lua);

  Supervisor* supervisor_ = nullptr;
  size_t bytes_ = 0;
  size_t max_bytes_ = SIZE_MAX;
  size_t collect_at_bytes_ = SIZE_MAX;
  size_t held_bytes_ = 0;  // What the supervisor knows of, or was there before the run.
  bool tainted_ = false;
  bool prepaid_ = false;
  std::exception_ptr abort_;
  lua_State* lua_;
};

// What a script is told when it needs more than `max_bytes`.
std::string OutOfMemoryText(size_t max_bytes);

// Pushes the function that `source` compiles to, or the message and returns false. Bytecode is refused.
bool Compile(lua_State* lua, std::string_view source, const std::string& chunk_name);

std::string_view ToBytes(lua_State* lua, int index);  // Of a string or a number.
void PushBytes(lua_State* lua, std::string_view bytes);
// Sets a field of the table on top of the stack.
void SetFunction(lua_State* lua, const char* name, int (*function)(lua_State*));

}  // namespace scoria
