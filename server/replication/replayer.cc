#include "server/replication/replayer.h"

#include "server/access/user.h"
#include "server/clients/clients.h"
#include "server/exec/multi.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

// We have no such commands. They keep the books of idempotent producers, which Redis has applied already.
bool IsBookkeeping(Request request) {
  return EqualsIgnoringCase(request[0], "XCFGSET") || EqualsIgnoringCase(request[0], "XIDMPRECORD");
}

// Redis passes a command on under the name that its client used, and its own under the usual ones.
const CommandEntry& Resolve(Request request, const Renames& renames) {
  const CommandEntry* const renamed = FindCommand(request, renames);
  return renamed != nullptr ? *renamed : ResolveCommand(request, {});
}

// The stream may change data, and nothing else.
void CheckBelongs(const CommandEntry& command, Request request) {
  if (!command.accepts(request.size())) throw ArityError(command.name);
  const bool belongs =
      command.replay == Replay::kIfItWrites ? command.has(kAnyWrite) : command.replay != Replay::kNever;
  if (!belongs) throw Error("it does not belong in a stream of writes");
}

ReplayError Failure(Request request, std::string_view cause) {
  const std::string key = request.size() > 1 ? ' ' + Quote(Excerpt(request[1])) : "";
  return ReplayError{fmt::format("cannot apply {}{}: {}", Quote(Excerpt(request[0])), key, cause)};
}

}  // namespace

Replayer::Replayer(const Runtime& runtime, Client& client, std::function<void(Transaction&, const Session&)> seal)
    : runtime_(runtime), client_(client), seal_(std::move(seal)), executor_(runtime) {
  const auto user = std::make_shared<User>("(superuser)", /*all_channels_by_default=*/true);
  std::string culprit;
  user->Apply({{std::string("allkeys"), std::string("allcommands")}}, culprit);
  client.SetUser(user);
}

void Replayer::Feed(Request request) try {
  const CommandEntry* const command = IsBookkeeping(request) ? nullptr : &Resolve(request, executor_.config().renames);
  if (command == nullptr || command->replay == Replay::kIgnored) {
    if (!in_multi()) Run({});
  } else if (command->replay == Replay::kOpensQueue) {
    client_.multi.open = true;
  } else if (command->has(kRunsQueue)) {
    std::vector<Step> steps;
    for (const auto& queued : client_.multi.queue) steps.emplace_back(queued.command, queued.request.view());
    Run(steps);
    runtime_.clients.CloseMulti(client_);
  } else {
    CheckBelongs(*command, request);
    if (in_multi()) Enqueue(client_, *command, request, executor_.config());
    else Run({{Step(command, request)}});
  }
} catch (const CommandError& error) {
  throw Failure(request, error.what());
}

void Replayer::Run(std::span<const Step> steps) {
  LockSet locks;
  for (const auto& [command, request] : steps) AddDeclaredKeys(*command, request, locks);
  runtime_.store.log().WaitForRoom();
  const auto replay = [&](Attempt& attempt) {
    attempt.txn.Replay();
    for (const auto& [command, request] : steps) {
      reply_.clear();
      Reply reply(reply_, Protocol::kResp2);
      if (attempt.Run(*command, request, Origin::kReplay, attempt.session, reply)) continue;
      throw Failure(request, std::string_view(reply_).substr(1, reply_.size() - 3));
    }
    seal_(attempt.txn, attempt.session);
  };
  executor_.Transact(std::move(locks), replay, &client_);
}

}  // namespace scoria
