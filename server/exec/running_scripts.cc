#include "server/exec/running_scripts.h"

#include <utility>

#include "base/clock.h"
#include "server/spec/command_error.h"

namespace scoria {
namespace {

CommandError BusyError(bool function) {
  return CommandError(fmt::format("BUSY Redis is busy running a script. You can only call {} KILL or SHUTDOWN NOSAVE.",
                                  function ? "FUNCTION" : "SCRIPT"));
}

}  // namespace

void RunningScripts::Add(Script& script) {
  if (std::exchange(script.is_listed, true)) return;
  const MutexLock lock(mutex_);
  scripts_.insert(&script);
}

void RunningScripts::MarkBusy(Script& script) {
  if (!std::exchange(script.is_busy, true)) ++(script.is_function ? busy_functions_ : busy_evals_);
}

void RunningScripts::Remove(Script& script) {
  if (!script.is_listed) return;
  if (script.is_busy) --(script.is_function ? busy_functions_ : busy_evals_);
  const MutexLock lock(mutex_);
  scripts_.erase(&script);
}

void RunningScripts::ThrowIfBusy() const {
  if (busy()) throw BusyError(busy_functions_ > 0);
}

std::optional<RunningScripts::FunctionCall> RunningScripts::RunningFunction() {
  const MutexLock lock(mutex_);
  for (const Script* script : scripts_) {
    if (!script->is_function) continue;
    return FunctionCall{std::string(script->name), OwnedRequest(script->request),
                        (SteadyUs() - script->started_us) / 1000};
  }
  return std::nullopt;
}

void RunningScripts::Kill(bool functions) {
  const MutexLock lock(mutex_);
  if (scripts_.empty()) throw CommandError("NOTBUSY No scripts in execution right now.");
  bool any_of_that_kind = false;
  bool any_killed = false;
  for (Script* script : scripts_) {
    if (script->is_function != functions) continue;
    any_of_that_kind = true;
    if (!script->has_written) script->killed = any_killed = true;
  }
  if (!any_of_that_kind) throw BusyError(!functions);
  if (!any_killed) {
    throw CommandError(
        "UNKILLABLE Sorry the script already executed write commands against the dataset. You can either wait the "
        "script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.");
  }
}

}  // namespace scoria
