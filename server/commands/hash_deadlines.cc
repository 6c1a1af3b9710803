// The commands of hashes that take a FIELDS list, most of which concern the deadlines of fields.
#include "encoding/rdb/format.h"
#include "server/commands/common/collections.h"
#include "server/commands/common/deadlines.h"
#include "storage/types/hash.h"

namespace scoria {
namespace {

// The reply for each field.
enum Outcome { kNoField = -2, kHasNoDeadline = -1, kNotChanged = 0, kChanged = 1, kDeleted = 2 };

int64_t ToFieldDeadline(const Call& call, TimeForm form, std::string_view text) {
  const int64_t time = ToInt64(text);
  if (time < 0) throw Error("invalid expire time, must be >= 0");
  const int64_t deadline_ms = ToDeadline(call, form, time);
  if (deadline_ms > rdb::kLatestFieldDeadlineMs && !call.txn.is_replay()) throw InvalidExpireTimeError(call);
  return deadline_ms;
}

// FIELDS numfields field..., with nothing before or after.
Request ParseOnlyFields(Arguments& args) {
  if (!args.Accept("FIELDS")) throw Error("Mandatory argument FIELDS is missing or not at the right position");
  const uint64_t count = ToInt64In(args.Next(), 1, INT64_MAX, "Number of fields must be a positive integer");
  if (count != args.size()) throw Error("The `numfields` parameter must match the number of arguments");
  return args.Rest();
}

// FIELDS numfields field..., anywhere among options. `parse_fields` reads what follows the keyword, and `accept_option`
// consumes anything else that it knows.
Request ParseFieldsAmongOptions(Arguments& args, absl::FunctionRef<Request()> parse_fields,
                                absl::FunctionRef<bool()> accept_option) {
  Request fields;
  while (!args.empty()) {
    if (args.Accept("FIELDS")) {
      if (!fields.empty()) throw Error("FIELDS keyword specified multiple times");
      fields = parse_fields();
    } else if (!accept_option()) {
      throw Error("unknown argument: {}", Excerpt(args.Next()));
    }
  }
  if (fields.empty()) throw Error("missing FIELDS argument");
  return fields;
}

Request TakeCounted(Arguments& args, size_t words_each, std::string_view bad_count) {
  const uint64_t count = ToInt64In(args.Next(), 1, INT32_MAX, bad_count);
  if (count > args.size() / words_each) throw Error("wrong number of arguments");
  return args.Take(count * words_each);
}

// Changes the deadlines of fields, and then publishes and describes what that came to.
class Retimer {
 public:
  explicit Retimer(Hash& hash) : hash_(hash) {}

  Outcome Expire(std::string_view field, std::string_view value, int64_t deadline_ms) {
    if (IsAlreadyDue(deadline_ms, hash_.key().txn())) {
      hash_.Erase(field);
      Note("hdel", field);
      return kDeleted;
    }
    hash_.Set(field, value, deadline_ms);
    Note("hexpire", field);
    deadline_ms_ = deadline_ms;
    return kChanged;
  }

  Outcome Persist(std::string_view field, const HashValue& value) {
    if (value.deadline_ms == kNoDeadline) return kHasNoDeadline;
    hash_.Set(field, value.bytes);
    // A Redis that lags ignores HPERSIST for a field that is due by its own clock, and would then lose it.
    hash_.DescribeField(field, value.bytes, kNoDeadline);
    Note("hpersist", field);
    return kChanged;
  }

  void Notify() {
    if (event_.empty()) return;
    if (event_ == "hdel") hash_.key().Describe("HDEL", fields_);
    if (event_ == "hexpire") hash_.DescribeDeadline(fields_, deadline_ms_);
    NotifyRemoval(hash_.key(), kHashEvent, event_, fields_);
  }

 private:
  void Note(std::string_view event, std::string_view field) {
    event_ = event;
    fields_.push_back(field);
  }

  Hash& hash_;
  std::string_view event_;
  int64_t deadline_ms_ = kNoDeadline;
  FieldList fields_;
};

// ---- HEXPIRE and its kin ----

template <TimeForm kForm>
void HExpire(Call& call) {
  Arguments& args = call.args;
  Hash hash(call.Write(args.Next()));
  const int64_t deadline_ms = ToFieldDeadline(call, kForm, args.Next());
  DeadlineConditions conditions;
  const auto parse_fields = [&] {
    if (args.size() < 2) throw Error("FIELDS requires at least numfields and one field argument");
    return TakeCounted(args, 1, "Parameter `numFields` should be greater than 0");
  };
  const Request fields = ParseFieldsAmongOptions(args, parse_fields, [&] { return conditions.Accept(args); });
  if (conditions.count() > 1) throw Error("Multiple condition flags specified");

  hash.ExpectDeadlines();
  Retimer retimer(hash);
  call.reply.Array(fields.size());
  for (const auto field : fields) {
    const auto value = hash.Get(field);
    if (!value) call.reply.Integer(kNoField);
    else if (!conditions.Allow(value->deadline_ms, deadline_ms)) call.reply.Integer(kNotChanged);
    else call.reply.Integer(retimer.Expire(field, value->bytes, deadline_ms));
  }
  retimer.Notify();
}

void HPersist(Call& call) {
  Hash hash(call.Write(call.args.Next()));
  const Request fields = ParseOnlyFields(call.args);
  Retimer retimer(hash);
  call.reply.Array(fields.size());
  for (const auto field : fields) {
    const auto value = hash.Get(field);
    call.reply.Integer(value ? retimer.Persist(field, *value) : kNoField);
  }
  retimer.Notify();
}

template <TimeForm kForm>
void HTimeToLive(Call& call) {
  const Hash hash(call.Read(call.args.Next()));
  const Request fields = ParseOnlyFields(call.args);
  const int64_t origin_ms = kForm.absolute ? 0 : call.txn.now_ms();
  call.reply.Array(fields.size());
  for (const auto field : fields) {
    const auto value = hash.Get(field);
    if (value && value->deadline_ms == kNoDeadline) call.reply.Integer(kHasNoDeadline);
    else if (!value || IsAlreadyDue(value->deadline_ms, call.txn)) call.reply.Integer(kNoField);
    else call.reply.Integer((value->deadline_ms - origin_ms - 1) / kForm.unit_ms + 1);
  }
}

// ---- HGETEX, HSETEX and HGETDEL ----

// [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | `keyword`], at most once.
struct FieldDeadlineOption {
  std::string_view keyword;
  bool has_keyword = false;
  std::optional<int64_t> deadline_ms;

  bool Accept(Call& call) {
    const std::optional<TimeForm> form = TimeFormNamed(call.args.Peek());
    if (!form && !EqualsIgnoringCase(call.args.Peek(), keyword)) return false;
    if (has_keyword || deadline_ms)
      throw Error("Only one of EX, PX, EXAT, PXAT or {} arguments can be specified", keyword);
    call.args.Next();
    has_keyword = !form;
    if (form && call.args.empty()) throw Error("missing expire time");
    if (form) deadline_ms = ToFieldDeadline(call, *form, call.args.Next());
    return true;
  }
};

Request ParseCountedFields(Call& call, size_t words_each) {
  if (call.args.empty()) throw ArityError(call.command.name);
  return TakeCounted(call.args, words_each, "invalid number of fields");
}

void HGetEx(Call& call) {
  Hash hash(call.Write(call.args.Next()));
  FieldDeadlineOption option{.keyword = "PERSIST"};
  const Request fields = ParseFieldsAmongOptions(
      call.args, [&] { return ParseCountedFields(call, 1); }, [&] { return option.Accept(call); });

  if (option.deadline_ms || option.has_keyword) hash.ExpectDeadlines();
  Retimer retimer(hash);
  call.reply.Array(fields.size());
  for (const auto field : fields) {
    const auto value = hash.Get(field);
    value ? call.reply.Bulk(value->bytes) : call.reply.Null();
    if (value && option.deadline_ms) retimer.Expire(field, value->bytes, *option.deadline_ms);
    if (value && option.has_keyword) retimer.Persist(field, *value);
  }
  retimer.Notify();
}

// [FNX | FXX]: whether all of the fields must exist, or none.
bool AcceptExistence(Arguments& args, std::optional<bool>& must_exist) {
  const bool all = args.Accept("FXX");
  if (!all && !args.Accept("FNX")) return false;
  if (must_exist) throw Error("Only one of FXX or FNX arguments can be specified");
  must_exist = all;
  return true;
}

void HSetEx(Call& call) {
  const auto name = call.args.Next();
  FieldDeadlineOption option{.keyword = "KEEPTTL"};
  std::optional<bool> must_exist;
  const Request words = ParseFieldsAmongOptions(
      call.args, [&] { return ParseCountedFields(call, 2); },
      [&] { return AcceptExistence(call.args, must_exist) || option.Accept(call); });
  const auto pairs = Arguments(call.command.name, words).RestAsPairs();

  Hash hash(call.Write(name));
  for (const auto& [field, value] : pairs) {
    if (must_exist && hash.Get(field).has_value() != *must_exist) return call.reply.Integer(0);
  }
  FieldList fields;
  for (const auto& [field, value] : pairs) {
    fields.push_back(field);
    const auto old = option.has_keyword ? hash.Get(field) : std::nullopt;
    const int64_t deadline_ms = old ? old->deadline_ms : kNoDeadline;
    hash.Set(field, value, deadline_ms);
    hash.DescribeField(field, value, deadline_ms);
  }
  hash.NoteBatch(pairs.size());
  hash.key().Notify(kHashEvent, "hset", fields);
  if (option.deadline_ms) {
    hash.ExpectDeadlines();
    Retimer retimer(hash);
    for (const auto& [field, value] : pairs) retimer.Expire(field, value, *option.deadline_ms);
    retimer.Notify();
  }
  call.reply.Integer(1);
}

void HGetDel(Call& call) {
  Hash hash(call.Write(call.args.Next()));
  const Request fields = ParseOnlyFields(call.args);
  FieldList removed;
  call.reply.Array(fields.size());
  for (const auto field : fields) {
    const auto value = hash.Get(field);
    value ? call.reply.Bulk(value->bytes) : call.reply.Null();
    if (value && hash.Erase(field)) removed.push_back(field);
  }
  if (removed.empty()) return;
  hash.key().Describe("HDEL", removed);
  NotifyRemoval(hash.key(), kHashEvent, "hdel", removed);
}

// clang-format off
constexpr Command kHashDeadlineCommands[] = {
    {.name = "hexpire", .arity = AtLeast(6), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)},
     .run = HExpire<kSeconds>, .syntax = "key seconds [NX | XX | GT | LT] FIELDS numfields field...",
     .summary = "Makes fields expire after some seconds."},
    {.name = "hexpireat", .arity = AtLeast(6), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)},
     .run = HExpire<kUnixSeconds>, .syntax = "key unix-time-seconds [NX | XX | GT | LT] FIELDS numfields field...",
     .summary = "Makes fields expire at a time in seconds."},
    {.name = "hexpiretime", .arity = AtLeast(5), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = HTimeToLive<kUnixSeconds>, .syntax = "key FIELDS numfields field...",
     .summary = "Gives the deadlines of fields in seconds."},
    {.name = "hgetdel", .arity = AtLeast(5), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kDeletes | kAccess)},
     .run = HGetDel, .syntax = "key FIELDS numfields field...", .summary = "Reads fields and removes them."},
    {.name = "hgetex", .arity = AtLeast(5), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates | kAccess)},
     .run = HGetEx,
     .syntax = "key [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | PERSIST] "
               "FIELDS numfields field...",
     .summary = "Reads fields and changes their deadlines."},
    {.name = "hpersist", .arity = AtLeast(5), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)}, .run = HPersist,
     .syntax = "key FIELDS numfields field...", .summary = "Takes away the deadlines of fields."},
    {.name = "hpexpire", .arity = AtLeast(6), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)},
     .run = HExpire<kMilliseconds>, .syntax = "key milliseconds [NX | XX | GT | LT] FIELDS numfields field...",
     .summary = "Makes fields expire after some milliseconds."},
    {.name = "hpexpireat", .arity = AtLeast(6), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)},
     .run = HExpire<kUnixMilliseconds>,
     .syntax = "key unix-time-milliseconds [NX | XX | GT | LT] FIELDS numfields field...",
     .summary = "Makes fields expire at a time in milliseconds."},
    {.name = "hpexpiretime", .arity = AtLeast(5), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = HTimeToLive<kUnixMilliseconds>, .syntax = "key FIELDS numfields field...",
     .summary = "Gives the deadlines of fields in milliseconds."},
    {.name = "hpttl", .arity = AtLeast(5), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = HTimeToLive<kMilliseconds>, .syntax = "key FIELDS numfields field...",
     .summary = "Gives the milliseconds that fields have left."},
    {.name = "hsetex", .arity = AtLeast(6), .flags = kWrite | kGrows | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)},
     .run = HSetEx,
     .syntax = "key [FNX | FXX] [EX seconds | PX milliseconds | EXAT unix-time-seconds | "
               "PXAT unix-time-milliseconds | KEEPTTL] FIELDS numfields <field value ...>",
     .summary = "Writes fields along with their deadlines."},
    {.name = "httl", .arity = AtLeast(5), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = HTimeToLive<kSeconds>, .syntax = "key FIELDS numfields field...",
     .summary = "Gives the seconds that fields have left."},
};
// clang-format on

}  // namespace

CommandFamily HashDeadlineCommands() { return {"hash", kHashCategory, kHashDeadlineCommands}; }

}  // namespace scoria
