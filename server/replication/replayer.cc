#include "server/replication/replayer.h"

#include <algorithm>

#include "server/access/user.h"
#include "server/app/server.h"
#include "server/exec/multi.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return EqualsIgnoringCase(word, name); });
}

// The last two keep the books of idempotent producers.
bool ChangesNoData(Request request) { return IsOneOf(request[0], {"PING", "REPLCONF", "XCFGSET", "XIDMPRECORD"}); }

// The stream may change data, and nothing else.
const CommandEntry& Resolve(Request request) {
  const CommandEntry& command = ResolveCommand(request);
  if (!command.accepts(request.size())) throw ArityError(command.name);
  const bool is_needed =
      command.has(kWrite | kMayWrite) || IsOneOf(command.name, {"select", "pfcount", "script|load", "script|flush"});
  if (!is_needed || command.name == "migrate") throw Error("it does not belong in a stream of writes");
  return command;
}

ReplayError Failure(Request request, std::string_view cause) {
  const std::string key = request.size() > 1 ? ' ' + Quote(Excerpt(request[1])) : "";
  return ReplayError{fmt::format("cannot apply {}{}: {}", Quote(Excerpt(request[0])), key, cause)};
}

}  // namespace

Replayer::Replayer(Server& server, Client& client, std::function<void(Transaction&, const Session&)> seal)
    : server_(server), client_(client), seal_(std::move(seal)), executor_(server) {
  const auto user = std::make_shared<User>("(superuser)", /*all_channels_by_default=*/true);
  std::string culprit;
  user->Apply({{std::string("allkeys"), std::string("allcommands")}}, culprit);
  client.SetUser(user);
}

void Replayer::Feed(Request request) try {
  if (EqualsIgnoringCase(request[0], "MULTI")) {
    client_.multi.open = true;
  } else if (EqualsIgnoringCase(request[0], "EXEC")) {
    std::vector<Step> steps;
    for (const auto& [command, queued] : client_.multi.queue) steps.emplace_back(command, queued.view());
    Run(steps);
    CloseMulti(server_, client_);
  } else if (ChangesNoData(request)) {
    if (!in_multi()) Run({});
  } else if (in_multi()) {
    Enqueue(client_, Resolve(request), request, executor_.config());
  } else {
    Run({{Step(&Resolve(request), request)}});
  }
} catch (const CommandError& error) {
  throw Failure(request, error.what());
}

void Replayer::Run(std::span<const Step> steps) {
  LockSet locks;
  for (const auto& [command, request] : steps) AddDeclaredKeys(*command, request, locks);
  if (locks.empty()) locks.AddKey({});
  server_.store().committer().WaitForRoom();
  executor_.Transact(std::move(locks), Thread::kWorker, [&](Transaction& txn) {
    txn.Replay();
    Session session = client_.session;
    Execution execution{.server = server_, .client = client_, .config = executor_.latest_config(), .txn = txn};
    for (const auto& [command, request] : steps) {
      reply_.clear();
      Reply reply(reply_, Protocol::kResp2);
      if (execution.Run(*command, request, Origin::kReplay, session, reply)) continue;
      throw Failure(request, std::string_view(reply_).substr(1, reply_.size() - 3));
    }
    seal_(txn, session);
    txn.Commit();
    client_.session = session;
    client_.last_group = txn.depends_on();
    executor_.Deliver(txn, &client_);
    execution.Report();
  });
  executor_.ServeBlockedClients(Thread::kWorker);
}

}  // namespace scoria
