#include "server/exec/call.h"

#include "server/clients/blocked_clients.h"
#include "server/clients/client.h"
#include "server/exec/attempt.h"

namespace scoria {
namespace {

Key Counted(Key key) {
  TransactionTally& tally = key.txn().tally();
  ++(key.exists() ? tally.keys_found : tally.keys_missed);
  if (!key.exists()) key.Notify(kMissEvent, "keymiss");
  return key;
}

}  // namespace

Key Call::Read(std::string_view name) { return session.no_touch ? Peek(name) : Counted(Key(txn, session.db, name)); }
Key Call::Peek(std::string_view name) { return Counted(Key(txn, session.db, name, Transaction::Use::kIgnored)); }

bool Call::Block(const Wait& wait) {
  if (is_nested()) return false;
  if (origin == Origin::kClient) client.CheckRoomToKeep(BytesToKeep(request), config);
  attempt.deferred.waiter =
      std::make_shared<Waiter>(Waiter{.client = client.shared_from_this(),
                                      .session = session,
                                      .command = &command,
                                      .request = OwnedRequest(wait.retry_as.empty() ? request : wait.retry_as),
                                      .keys = {wait.keys.begin(), wait.keys.end()},
                                      .type = wait.type,
                                      .until_deleted = wait.until_deleted,
                                      .deadline_ms = wait.deadline_ms,
                                      .retry_at_ms = wait.retry_at_ms});
  return true;
}

void Call::AfterReply(std::function<void()> action) { attempt.deferred.actions.push_back(std::move(action)); }

void Call::Finally(std::function<void()> action) { attempt.final_actions.push_back(std::move(action)); }

void Call::Demand(uint32_t demands) const { attempt.Admit({command, request, origin, demands}); }

}  // namespace scoria
