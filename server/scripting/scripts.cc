#include "server/scripting/scripts.h"

#include <absl/cleanup/cleanup.h>

#include <lua.hpp>

#include "base/digest.h"
#include "server/config/config.h"
#include "server/scripting/conversions.h"
#include "server/scripting/libraries.h"
#include "server/scripting/sandbox.h"
#include "server/scripting/script_run.h"
#include "server/scripting/shebang.h"

namespace scoria {
namespace {

constexpr size_t kMaxEvictableScripts = 500;
constexpr size_t kBytesPerEntry = 256;
constexpr size_t kMaxIdleInterpreterBytes = 4 << 20;
constexpr size_t kMaxIdleBytes = 16 << 20;  // Of all together. There are never more than threads to run them.
constexpr size_t kHashedBytesPerUnit = 512;

// An interpreter keeps what it has compiled in its registry.
void PushCompiled(lua_State* lua, const Scripts::Script& script) {
  lua_getfield(lua, LUA_REGISTRYINDEX, script.sha.c_str());
  if (!lua_isnil(lua, -1)) return;
  lua_pop(lua, 1);
  if (!Compile(lua, WithoutShebang(script.source), "@user_script")) {
    throw Error("Error compiling script (new function): {}", lua_tostring(lua, -1));
  }
  lua_pushvalue(lua, -1);
  lua_setfield(lua, LUA_REGISTRYINDEX, script.sha.c_str());
}

std::unique_ptr<Interpreter> NewInterpreter(ScriptRun& run, const std::string& setup) {
  auto interpreter = std::make_unique<Interpreter>();
  const auto error = interpreter->Run(run, SIZE_MAX, [&](lua_State* lua) {
    Compile(lua, setup, "=setup") ? lua_call(lua, 0, 0) : void(lua_error(lua));
  });
  if (error) throw Error("{}", *error);
  interpreter->Untaint();
  return interpreter;
}

}  // namespace

void Scripts::WithInterpreter(ScriptRun& run, absl::FunctionRef<void(Interpreter&)> work) {
  MutexLock taking(mutex_);
  const std::shared_ptr<const std::string> json_settings = json_settings_;
  std::unique_ptr<Interpreter> interpreter;
  if (!idle_.empty()) {
    interpreter = std::move(idle_.back());
    idle_.pop_back();
    idle_bytes_ -= interpreter->bytes();
  }
  taking.Unlock();
  if (!interpreter) interpreter = NewInterpreter(run, *json_settings);
  const absl::Cleanup give_back = [&] {
    if (interpreter->tainted() || interpreter->bytes() > kMaxIdleInterpreterBytes) return;
    const MutexLock lock(mutex_);
    if (json_settings != json_settings_ || idle_bytes_ + interpreter->bytes() > kMaxIdleBytes) return;
    idle_bytes_ += interpreter->bytes();
    idle_.push_back(std::move(interpreter));
  };
  try {
    work(*interpreter);
  } catch (const CommandError&) {
    ShareJsonSettings(run, *interpreter, *json_settings);
    throw;
  }
  ShareJsonSettings(run, *interpreter, *json_settings);
}

void Scripts::ShareJsonSettings(ScriptRun& run, Interpreter& interpreter, const std::string& before) {
  if (!interpreter.tainted()) return;
  std::string after = before;
  interpreter.Run(run, SIZE_MAX, [&](lua_State* lua) { after = DescribeJsonSettings(lua); });
  const MutexLock lock(mutex_);
  if (after != before) SetJsonSettings(std::move(after));
}

void Scripts::SetJsonSettings(std::string code) {
  json_settings_ = std::make_shared<std::string>(std::move(code));
  idle_.clear();
  idle_bytes_ = 0;
}

std::shared_ptr<const Scripts::Script> Scripts::Add(Call& call, std::string_view source, Keep keep) {
  call.txn.Charge(source.size() / kHashedBytesPerUnit);
  const std::string sha = Sha1Hex(source);
  if (auto known = Touch(sha, keep)) return known;

  auto script = std::make_shared<const Script>(Script{sha, std::string(source), ParseScriptFlags(source)});
  const MemoryBudget& memory = call.config.limits.memory;
  ScriptRun compilation(call, {.name = sha});
  WithInterpreter(compilation, [&](Interpreter& interpreter) {
    const auto error =
        interpreter.Run(compilation, memory.one_script(), [&](lua_State* lua) { PushCompiled(lua, *script); });
    if (error) throw Error("{}", *error);
  });
  Insert(script, keep, memory.script_sources());
  return script;
}

std::shared_ptr<const Scripts::Script> Scripts::Find(std::string_view sha) {
  return Touch(Lowercase(sha.substr(0, 64)), Keep::kWhileRecent);
}

std::shared_ptr<const Scripts::Script> Scripts::Touch(const std::string& sha, Keep keep) {
  const MutexLock lock(mutex_);
  const auto found = entries_.find(sha);
  if (found == entries_.end()) return nullptr;
  auto& [script, place] = found->second;
  if (place && keep != Keep::kWhileRecent) evictable_.erase(*std::exchange(place, std::nullopt));
  if (place) evictable_.splice(evictable_.end(), evictable_, *place);
  return script;
}

void Scripts::Insert(const std::shared_ptr<const Script>& script, Keep keep, size_t max_bytes) {
  const auto cost = [](const Script& stored) { return kBytesPerEntry + stored.source.size(); };
  const MutexLock lock(mutex_);
  if (entries_.contains(script->sha)) return;
  while (!evictable_.empty() && (evictable_.size() >= kMaxEvictableScripts || bytes_ + cost(*script) > max_bytes)) {
    bytes_ -= cost(*entries_.extract(evictable_.front()).mapped().script);
    evictable_.pop_front();
  }
  if (bytes_ + cost(*script) > max_bytes) {
    if (keep != Keep::kUntilFlushed) return;  // EVAL runs it all the same.
    throw Error("scripts would take more than the {} bytes that maxmemory allows them", max_bytes);
  }
  bytes_ += cost(*script);
  Entry& entry = entries_[script->sha] = {script};
  if (keep == Keep::kWhileRecent) entry.place = evictable_.insert(evictable_.end(), script->sha);
}

void Scripts::Run(Call& call, const Script& script, Request keys, Request arguments) {
  ScriptRun run(call, {.name = script.sha, .flags = script.flags});
  WithInterpreter(run, [&](Interpreter& interpreter) {
    run.Execute(interpreter, [&](lua_State* lua) {
      PushWords(lua, keys);
      SetSealedGlobal(lua, "KEYS");
      PushWords(lua, arguments);
      SetSealedGlobal(lua, "ARGV");
      PushCompiled(lua, script);
      return 0;
    });
  });
}

void Scripts::Flush() {
  const MutexLock lock(mutex_);
  entries_.clear();
  evictable_.clear();
  bytes_ = 0;
  SetJsonSettings("");
}

Scripts::Totals Scripts::totals() {
  const MutexLock lock(mutex_);
  return {.count = entries_.size(), .source_bytes = bytes_, .interpreter_bytes = idle_bytes_};
}

}  // namespace scoria
