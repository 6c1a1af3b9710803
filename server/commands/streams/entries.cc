// Adding, trimming and listing entries.
#include "server/commands/streams/common.h"

namespace scoria {
namespace {

// [KEEPREF | DELREF | ACKED] [<MAXLEN | MINID> [= | ~] threshold [LIMIT count]]
class TrimOptions {
 public:
  // Consumes one option if it comes next.
  bool Accept(Arguments& args) {
    if (args.Accept("MAXLEN", 1)) max_length_ = NonNegative(Threshold(args), "MAXLEN");
    else if (args.Accept("MINID", 1)) min_id_ = ToStreamId(Threshold(args));
    else if (args.Accept("LIMIT", 1)) limit_ = NonNegative(args.Next(), "LIMIT");
    else return AcceptReferences(args, references_);
    return true;
  }

  void Check(const Call& call, bool required) const {
    if (limit_ > 0U && !trims())
      throw Error("syntax error, LIMIT cannot be used without specifying a trimming strategy");
    if (required && !trims()) throw Error("syntax error, XTRIM must be called with a trimming strategy");
    // Redis passes a trim with `~` on as the exact one that it came to, and leaves the LIMIT in.
    if (limit_ && !approximate_ && call.origin != Origin::kReplay)
      throw Error("syntax error, LIMIT cannot be used without the special ~ option");
  }

  // Returns how many entries went.
  uint64_t Apply(Stream& stream) const {
    if (!trims()) return 0;
    const uint64_t excess =
        min_id_ ? stream.CountBelow(*min_id_) : stream.size() - std::min(stream.size(), max_length_.value_or(0));
    const uint64_t most =
        approximate_ ? stream.CountToTrimRoughly(excess, Limit(stream.key().txn().limits()), min_id_, references())
                     : excess;
    const uint64_t removed = stream.Trim(min_id_ ? excess : stream.size(), most, references());
    if (removed > 0) stream.key().Notify(kStreamEvent, "xtrim");
    return removed;
  }

 private:
  static constexpr uint64_t kNodesPerTrim = 100;
  static constexpr uint64_t kMaxDefaultLimit = 1'000'000;

  bool trims() const { return max_length_ || min_id_; }
  References references() const { return references_.value_or(References::kKeep); }

  static uint64_t NonNegative(std::string_view text, std::string_view option) {
    const int64_t number = ToInt64(text);
    if (number < 0) throw Error("The {} argument must be >= 0.", option);
    return number;
  }

  std::string_view Threshold(Arguments& args) {
    if (trims()) throw Error("syntax error, MAXLEN and MINID options at the same time are not compatible");
    approximate_ = args.Accept("~", 1);
    if (!approximate_) args.Accept("=", 1);
    return args.Next();
  }

  // The most entries that a trim with `~` removes.
  uint64_t Limit(const Limits& limits) const {
    if (limit_) return CountOrAll(*limit_);
    const uint64_t node_entries =
        limits.stream_node_max_entries > 0 ? limits.stream_node_max_entries : Limits().stream_node_max_entries;
    return std::min(node_entries, kMaxDefaultLimit / kNodesPerTrim) * kNodesPerTrim;
  }

  std::optional<uint64_t> max_length_;
  std::optional<StreamId> min_id_;
  bool approximate_ = false;
  std::optional<uint64_t> limit_;
  std::optional<References> references_;
};

// "*", "ms-*" or an id.
struct WantedId {
  std::optional<uint64_t> ms;
  std::optional<uint64_t> sequence;

  static WantedId Parse(std::string_view text) {
    if (text == "*") return {};
    if (text.ends_with("-*") && text.find('-') == text.size() - 2)
      return {.ms = ToStreamId(text.substr(0, text.size() - 2)).ms};
    const StreamId id = ToStreamId(text);
    return {id.ms, id.sequence};
  }

  StreamId After(StreamId last, uint64_t now_ms) const {
    const std::optional<StreamId> next = last.Successor();
    if (!next) throw Error("The stream has exhausted the last possible ID, unable to add more items");
    if (!ms) return std::max(*next, StreamId{now_ms, 0});
    const StreamId id{*ms, sequence.value_or(*ms == next->ms ? next->sequence : 0)};
    if (id <= last) throw Error("The ID specified in XADD is equal or smaller than the target stream top item");
    return id;
  }
};

// Redis has acted on the option already, by the time that it passes the command on.
bool AcceptIdempotency(Call& call) {
  const size_t words = call.args.Accept("IDMP", 2) ? 2 : call.args.Accept("IDMPAUTO", 1) ? 1 : 0;
  if (words != 0 && call.origin != Origin::kReplay) throw Error("idempotent producers are not supported");
  return !call.args.Take(words).empty();
}

void XAdd(Call& call) {
  Arguments& args = call.args;
  const auto name = args.Next();
  TrimOptions trim;
  bool may_create = true;
  bool is_idempotent = false;
  while (!args.empty()) {
    if (args.Accept("NOMKSTREAM")) may_create = false;
    else if (AcceptIdempotency(call)) is_idempotent = true;
    else if (!trim.Accept(args)) break;
  }
  const WantedId wanted = args.empty() ? WantedId{} : WantedId::Parse(args.Next());
  trim.Check(call, /*required=*/false);
  if (args.empty() || args.size() % 2 != 0) throw ArityError(call.command.name);
  if (wanted.ms == 0U && wanted.sequence == 0U) throw Error("The ID specified in XADD must be greater than 0-0");
  if (is_idempotent && !wanted.ms) return call.reply.Null();  // Redis gave it no id, because it was a repeat.

  Stream stream(call.Write(name));
  if (!stream.exists() && !may_create) return call.reply.Null();
  stream.Create();
  const StreamId id = wanted.After(stream.history().last_id, call.txn.now_ms());
  const Request fields = args.Rest();
  stream.Append(id, fields);
  stream.key().Describe("XADD", id, fields);
  stream.key().Notify(kStreamEvent, "xadd");
  trim.Apply(stream);
  call.reply.Bulk(id.ToString());
}

void XTrim(Call& call) {
  const auto name = call.args.Next();
  TrimOptions trim;
  while (!call.args.empty()) {
    if (!trim.Accept(call.args)) throw SyntaxError();
  }
  trim.Check(call, /*required=*/true);
  Stream stream(call.Write(name));
  call.reply.Integer(trim.Apply(stream));
}

void XLen(Call& call) { call.reply.Integer(Stream(call.Read(call.args.Next())).size()); }

template <Stream::Direction kDirection>
void XRange(Call& call) {
  Arguments& args = call.args;
  const auto name = args.Next();
  const auto from = args.Next();
  const auto to = args.Next();
  const IdRange range = kDirection == Stream::Direction::kForwards ? ToIdRange(from, to) : ToIdRange(to, from);
  int64_t count = INT64_MAX;
  while (args.Accept("COUNT", 1)) count = args.NextInt64();
  args.ExpectEnd();
  const Stream stream(call.Read(name));
  if (!stream.exists()) call.reply.Array(0);
  else if (count <= 0) call.reply.NullArray();
  else ReplyWithEntries(call.reply, stream, range, count, kDirection);
}

void XSetId(Call& call) {
  Arguments& args = call.args;
  const auto name = args.Next();
  const StreamId id = ToStreamId(args.Next());
  std::optional<uint64_t> entries_added;
  StreamId max_deleted_id;
  while (!args.empty()) {
    if (args.Accept("ENTRIESADDED", 1)) {
      const int64_t number = args.NextInt64();
      if (number < 0) throw Error("entries_added must be positive");
      entries_added = number;
    } else if (args.Accept("MAXDELETEDID", 1)) {
      max_deleted_id = ToStreamId(args.Next());
      if (id < max_deleted_id)
        throw Error("The ID specified in XSETID is smaller than the provided max_deleted_entry_id");
    } else {
      throw SyntaxError();
    }
  }

  Stream stream(call.Write(name));
  if (!stream.exists()) throw NoSuchKeyError();
  const StreamHistory& old = stream.history();
  // Before 7.0, Redis did not remember the ids that it had deleted, and so let the last id go back past them.
  if (id < old.max_deleted_id && call.origin != Origin::kReplay)
    throw Error("The ID specified in XSETID is smaller than current max_deleted_entry_id");
  if (id < stream.TopId()) throw Error("The ID specified in XSETID is smaller than the target stream top item");
  if (entries_added && *entries_added < stream.size()) {
    throw Error("The entries_added specified in XSETID is smaller than the target stream length");
  }
  stream.SetHistory({.last_id = id,
                     .max_deleted_id = max_deleted_id == StreamId{} ? std::min(id, old.max_deleted_id) : max_deleted_id,
                     .entries_added = entries_added.value_or(old.entries_added)});
  stream.key().Notify(kStreamEvent, "xsetid");
  call.reply.Ok();
}

// clang-format off
constexpr Command kStreamEntryCommands[] = {
    {.name = "xadd", .arity = AtLeast(5), .flags = kWrite | kGrows | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)}, .run = XAdd,
     .syntax = "key [NOMKSTREAM] [KEEPREF | DELREF | ACKED] [<MAXLEN | MINID> [= | ~] threshold [LIMIT count]] "
               "<* | id> <field value ...>",
     .summary = "Appends an entry, and perhaps trims the oldest."},
    {.name = "xlen", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = XLen,
     .syntax = "key", .summary = "Counts the entries."},
    {.name = "xrange", .arity = AtLeast(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = XRange<Stream::Direction::kForwards>, .syntax = "key start end [COUNT count]",
     .summary = "Reads the entries between two ids."},
    {.name = "xrevrange", .arity = AtLeast(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = XRange<Stream::Direction::kBackwards>, .syntax = "key end start [COUNT count]",
     .summary = "Reads the entries between two ids, newest first."},
    {.name = "xsetid", .arity = AtLeast(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kUpdates)},
     .run = XSetId, .syntax = "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]",
     .summary = "Sets a stream's last id and its counters."},
    {.name = "xtrim", .arity = AtLeast(4), .flags = kWrite | kRewritten, .keys = {KeyAt(1, kDeletes)}, .run = XTrim,
     .syntax = "key <MAXLEN | MINID> [= | ~] threshold [LIMIT count] [KEEPREF | DELREF | ACKED]",
     .summary = "Removes the oldest entries."},
};
// clang-format on

}  // namespace

CommandFamily StreamEntryCommands() { return {"stream", kStreamCategory, kStreamEntryCommands}; }

}  // namespace scoria
