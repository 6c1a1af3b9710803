#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "server/exec/call.h"
#include "server/scripting/interpreter.h"

namespace scoria {

// A library of functions, loaded into an interpreter of its own, where its local variables live between calls. They are
// data like any key's: a call locks them, and if its transaction is dropped, what it did to them is undone.
class Library : public std::enable_shared_from_this<Library> {
 public:
  struct Function {
    std::string name;
    std::optional<std::string> description;
    uint32_t flags = 0;
    int reference = 0;  // To the callback, in Lua's registry.
  };

  // One that has been accepted, here or by a primary, must load however busy the machine is now. If it fails all the
  // same, it is kept, with no functions, so that the others work and its source is not lost.
  enum class Standing { kNew, kAccepted };

  // Runs the source, which registers the functions. Throws CommandError.
  Library(std::string_view source, size_t max_bytes, Standing standing);
  static std::string NameOf(std::string_view source, Standing standing);

  const std::string& name() const { return name_; }
  const std::string& source() const { return source_; }
  const std::map<std::string, Function>& functions() const { return functions_; }  // By name in lower case.

  size_t bytes() const { return bytes_; }  // Of its interpreter, when it last ran. Any thread may ask.
  // What stands for it among the locks of keys. A key of that name would only share its lock.
  const std::string& lock_name() const { return lock_name_; }

  // The caller holds that lock.
  void Run(Call& call, const Function& function, Request keys, Request arguments);

 private:
  static int Register(lua_State* lua);
  void Load(lua_State* lua);
  void JoinAttempt(Call& call, lua_State* lua);

  std::string name_;
  std::string lock_name_ = "\xff library " + name_;
  std::string source_;
  std::map<std::string, Function> functions_;
  Interpreter interpreter_;
  std::atomic<size_t> bytes_ = 0;
  std::weak_ptr<void> attempt_;  // Expires when the transaction of the last call ends, in either way.
  bool is_uncommitted_ = false;
};

}  // namespace scoria
