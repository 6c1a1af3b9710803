#include "server/dispatch/execution.h"

#include "storage/clock.h"
#include "storage/errors.h"

namespace scoria {
namespace {

// Returns the text of the error, if the command failed in a way that spares the rest of its transaction.
std::string RunHandler(Call& call) {
  try {
    call.command.run(call);
    return {};
  } catch (const CommandError& error) {
    return error.what();
  } catch (const WrongType& error) {
    return fmt::format("WRONGTYPE {}", error.what());
  } catch (const LimitExceeded& error) {
    return fmt::format("ERR {}", error.what());
  }
}

}  // namespace

bool Execution::Run(const CommandEntry& command, Request request, Origin origin, Session& session, Reply& reply) {
  Call call{.server = server,
            .client = client,
            .config = config,
            .txn = txn,
            .session = session,
            .reply = reply,
            .command = command,
            .request = request,
            .args = Arguments(command.name, request.subspan(command.container == nullptr ? 1 : 2)),
            .origin = origin,
            .execution = *this};
  const size_t reply_start = reply.position();
  const int64_t started_us = SteadyUs();
  txn.Charge(1 + request.size() / 4);
  std::string error = RunHandler(call);
  if (txn.restart_reason() != RestartReason::kNone) throw Restart();

  const bool failed = !error.empty();
  if (failed) {
    txn.RollBack();
    reply.Truncate(reply_start);
    ReplyWithError(reply, std::move(error));
  }
  if (call.is_nested()) txn.Savepoint();
  calls.push_back({.command = &command, .duration_us = SteadyUs() - started_us, .failed = failed});
  return !failed;
}

void Execution::ReplyWithError(Reply& reply, std::string text) {
  reply.Error(text);
  errors.push_back(std::move(text));
}

}  // namespace scoria
