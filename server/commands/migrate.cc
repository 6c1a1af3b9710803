// MIGRATE holds its keys' locks while it talks to the other server. All other keys stay in use.
#include <algorithm>

#include "server/commands/common/deadlines.h"
#include "server/link/link_options.h"
#include "storage/values/dump.h"

namespace scoria {
namespace {

constexpr size_t kKeyPosition = 3;
constexpr size_t kFirstOptionPosition = 6;
constexpr int64_t kDefaultTimeoutMs = 1000;
constexpr size_t kMaxUnanswered = 100;

struct MigrateOptions {
  bool copy = false;
  bool replace = false;
  std::vector<std::string> log_in;
  Request keys;
};

// [COPY] [REPLACE] [AUTH password | AUTH2 username password] [KEYS key...]
MigrateOptions ParseOptions(Request request) {
  MigrateOptions options{.keys = request.subspan(kKeyPosition, 1)};
  for (Arguments args("migrate", request.subspan(kFirstOptionPosition)); !args.empty();) {
    if (args.Accept("COPY")) {
      options.copy = true;
    } else if (args.Accept("REPLACE")) {
      options.replace = true;
    } else if (args.Accept("AUTH")) {
      options.log_in = {"AUTH", std::string(args.Next())};
    } else if (args.Accept("AUTH2")) {
      options.log_in = {"AUTH", std::string(args.Next()), std::string(args.Next())};
    } else if (!args.Accept("KEYS")) {
      throw SyntaxError();
    } else if (request[kKeyPosition].empty()) {
      options.keys = args.Rest();
    } else {
      throw Error("When using MIGRATE KEYS option, the key argument must be set to the empty string");
    }
  }
  return options;
}

void FindKeys(Request request, KeyVisitor visit) try {
  for (const std::string_view key : ParseOptions(request).keys) visit(key, kDeletes | kAccess);
} catch (const CommandError&) {
  return;  // The command reports it.
}

// Sends keys ahead of the replies, and deletes each only once the other server has said that it holds it.
class Migration {
 public:
  Migration(Call& call, const MigrateOptions& options, LinkOptions target)
      : call_(call), options_(options), link_(std::move(target)) {}

  void Run(int64_t db) {
    if (!options_.log_in.empty()) Note(link_.Call(options_.log_in));
    Note(link_.Call({"SELECT", std::to_string(db)}));
    ThrowIfRefused();
    for (const std::string_view name : options_.keys) {
      Send(name);
      if (unanswered_.size() == kMaxUnanswered) Settle();
    }
    Settle();
    ThrowIfRefused();
  }

 private:
  void ThrowIfRefused() const {
    if (!refusal_.empty()) throw Error("Target instance replied with error: {}", refusal_);
  }

  void Send(std::string_view name) {
    Key key = call_.Write(name);
    const std::optional<std::string> payload = rdb::DumpPayload(key);
    if (!payload) return;
    const int64_t deadline_ms = key.metadata().deadline_ms;
    const std::string ttl_ms =
        std::to_string(deadline_ms == kNoDeadline ? 0 : std::max<int64_t>(deadline_ms - call_.txn.now_ms(), 1));
    const std::string_view words[] = {"RESTORE", name, ttl_ms, *payload, "REPLACE"};
    link_.Write(EncodeRequest(std::span(words).first(options_.replace ? 5 : 4)));
    unanswered_.push_back(name);
  }

  void Settle() {
    for (const std::string_view name : std::exchange(unanswered_, {})) {
      if (!Note(link_.Receive()) || options_.copy) continue;
      if (Key key = call_.Write(name); key.exists()) DeleteAndNotify(key);
      call_.txn.Savepoint();  // A later key's failure does not bring this one back.
    }
  }

  bool Note(const Value& reply) {
    if (reply.kind == Value::Kind::kError && refusal_.empty()) refusal_ = reply.text;
    return reply.kind != Value::Kind::kError;
  }

  Call& call_;
  const MigrateOptions& options_;
  Link link_;
  std::vector<std::string_view> unanswered_;
  std::string refusal_;
};

void Migrate(Call& call) try {
  const MigrateOptions options = ParseOptions(call.request);
  const Address address{std::string(call.args.Next()), ToInt64In(call.args.Next(), 0, UINT16_MAX)};
  call.args.Next();
  const int64_t db = call.args.NextInt64();
  const int64_t timeout_ms = call.args.NextInt64();
  if (std::ranges::none_of(options.keys, [&](std::string_view name) { return call.Write(name).exists(); })) {
    return call.reply.Status("NOKEY");
  }
  LinkOptions target = OptionsForLinkTo(address, call.config);
  if (call.config.tls.for_cluster && !target.tls) target.tls = NewTlsClientContext(call.config.tls);
  target.timeout = std::chrono::milliseconds(timeout_ms > 0 ? timeout_ms : kDefaultTimeoutMs);
  Migration(call, options, std::move(target)).Run(db);
  call.reply.Ok();
} catch (const LinkError& error) {
  throw CommandError(fmt::format("IOERR error or timeout talking to the target instance: {}", error.what()));
}

void FindPasswords(Request request, HideWords hide) {
  for (size_t i = 1; i < request.size(); ++i) {
    if (EqualsIgnoringCase(request[i], "AUTH")) hide(i + 1, 1);
    if (EqualsIgnoringCase(request[i], "AUTH2")) hide(i + 1, 2);
  }
}

// clang-format off
constexpr Command kMigrateCommands[] = {
    {.name = "migrate", .arity = AtLeast(6), .flags = kWrite | kUnrepeatable | kOnWorker | kRewritten,
     .categories = kDangerousCategory,
     .keys = {KeyAt(kKeyPosition, kDeletes | kAccess),
              KeySpec{.use = kDeletes | kAccess, .first = kFirstOptionPosition, .keyword = "KEYS", .last = -1}},
     .find_keys = FindKeys, .secrets = FindPasswords, .replay = Replay::kNever, .run = Migrate,
     .syntax = "host port key db timeout [COPY] [REPLACE] [AUTH password | AUTH2 username password] [KEYS key...]",
     .summary = "Moves keys to another server."},
};
// clang-format on

}  // namespace

CommandFamily MigrateCommands() { return {"generic", kKeyspaceCategory, kMigrateCommands}; }

}  // namespace scoria
