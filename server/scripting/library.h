#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/exec/call.h"
#include "server/scripting/interpreter.h"

namespace scoria {

// A library of functions, loaded into an interpreter of its own, where its local variables live between calls.
class Library {
 public:
  struct Function {
    std::string name;
    std::optional<std::string> description;
    uint32_t flags = 0;
    int reference = 0;  // To the callback, in Lua's registry.
  };

  // Runs the source, which registers the functions. Throws CommandError.
  Library(std::string_view source, size_t max_bytes);

  const std::string& name() const { return name_; }
  const std::string& source() const { return source_; }
  const std::map<std::string, Function>& functions() const { return functions_; }  // By name in lower case.

  void Run(Call& call, const Function& function, Request keys, Request arguments);

 private:
  static int Register(lua_State* lua);
  void Load(lua_State* lua);

  std::string name_;
  std::string source_;
  std::map<std::string, Function> functions_;
  Interpreter interpreter_;
};

}  // namespace scoria
