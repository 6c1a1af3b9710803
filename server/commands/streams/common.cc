#include "server/commands/streams/common.h"

#include "base/numbers.h"
#include "server/commands/common/open_array.h"

namespace scoria {
namespace {

constexpr size_t kMaxIdBytes = 127;

// Redis reads each half of an id as the C library does, which allows spaces and a plus sign in front.
std::optional<uint64_t> ParseIdPart(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n\v\f\r"), text.size()));
  text.remove_prefix(text.starts_with('+'));
  return ParseUint64(text);
}

struct Bound {
  StreamId id;
  bool excluded;
};

Bound ToBound(std::string_view text, uint64_t default_sequence) {
  if (text.starts_with('(')) return {ToStreamId(text.substr(1), default_sequence), true};
  return {ToStreamIdOrExtreme(text, default_sequence), false};
}

}  // namespace

std::optional<StreamId> ParseStreamId(std::string_view text, uint64_t default_sequence) {
  const size_t dash = text.find('-');
  const std::optional<uint64_t> ms = ParseIdPart(text.substr(0, dash));
  const std::optional<uint64_t> sequence =
      dash == std::string_view::npos ? default_sequence : ParseIdPart(text.substr(dash + 1));
  if (!ms || !sequence || text.size() > kMaxIdBytes) return std::nullopt;
  return StreamId{*ms, *sequence};
}

StreamId ToStreamId(std::string_view text, uint64_t default_sequence) {
  const std::optional<StreamId> id = ParseStreamId(text, default_sequence);
  if (!id) throw Error("Invalid stream ID specified as stream command argument");
  return *id;
}

std::vector<StreamId> ToStreamIds(Request texts) {
  std::vector<StreamId> ids;
  for (const auto text : texts) ids.push_back(ToStreamId(text));
  return ids;
}

StreamId ToStreamIdOrExtreme(std::string_view text, uint64_t default_sequence) {
  if (text == "-") return {};
  return text == "+" ? StreamId::Max() : ToStreamId(text, default_sequence);
}

StreamId ToRangeStart(std::string_view text) {
  const auto [id, excluded] = ToBound(text, 0);
  const std::optional<StreamId> first = excluded ? id.Successor() : id;
  if (!first) throw Error("invalid start ID for the interval");
  return *first;
}

IdRange ToIdRange(std::string_view start, std::string_view end) {
  const StreamId first = ToRangeStart(start);
  const auto [id, excluded] = ToBound(end, UINT64_MAX);
  const std::optional<StreamId> last = excluded ? id.Predecessor() : id;
  if (!last) throw Error("invalid end ID for the interval");
  return {first, *last};
}

bool AcceptReferences(Arguments& args, std::optional<References>& references) {
  if (references) return false;
  if (args.Accept("KEEPREF")) references = References::kKeep;
  else if (args.Accept("DELREF")) references = References::kDrop;
  else if (args.Accept("ACKED")) references = References::kRespect;
  return references.has_value();
}

ConsumerGroup OpenGroup(Stream& stream, std::string_view name, std::string_view context) {
  if (std::optional<ConsumerGroup> group = stream.FindGroup(name)) return std::move(*group);
  throw CommandError(fmt::format("NOGROUP No such key '{}' or consumer group '{}'{}", Excerpt(stream.key().name()),
                                 Excerpt(name), context));
}

ConsumerGroup OpenGroupOfExisting(Stream& stream, std::string_view name) {
  if (std::optional<ConsumerGroup> group = stream.FindGroup(name)) return std::move(*group);
  throw CommandError(fmt::format("NOGROUP No such consumer group '{}' for key name '{}'", Excerpt(name),
                                 Excerpt(stream.key().name())));
}

void DescribeGroupPosition(const Key& key, const ConsumerGroup& group) {
  const auto& [id, entries_read] = group.position();
  DescribeXGroup(key, "SETID", group, id, "ENTRIESREAD", entries_read ? static_cast<int64_t>(*entries_read) : -1);
}

Recipient::Recipient(Stream& stream, ConsumerGroup& group, std::string_view name)
    : key_(stream.key()), group_(group), name_(name) {
  if (const std::optional<Consumer> known = group.FindConsumer(name)) {
    consumer_ = *known;
  } else {
    DescribeXGroup(key_, "CREATECONSUMER", group, name);
    key_.Notify(kStreamEvent, "xgroup-createconsumer");
  }
  consumer_.seen_ms = key_.txn().now_ms();
}

void Recipient::Take(PendingEntry entry) {
  Keep(std::move(entry));
  consumer_.active_ms = consumer_.seen_ms;
}

void Recipient::Keep(PendingEntry entry) {
  entry.owner = name_;
  key_.Describe("XCLAIM", group_.name(), name_, 0, entry.id, "TIME", entry.delivered_ms, "RETRYCOUNT", entry.deliveries,
                "FORCE", "JUSTID");
  group_.PutPending(std::move(entry));
}

void Recipient::Finish() {
  group_.PutConsumer(name_, consumer_);
  group_.Save();
}

void ReplyWithEntry(Reply& reply, const StreamEntry& entry, size_t extras) {
  reply.Array(2 + extras);
  reply.Bulk(entry.id.ToString());
  size_t words = 0;
  for (ByteReader reader(entry.fields); !reader.empty(); reader.Sized()) ++words;
  reply.Array(words);
  for (ByteReader reader(entry.fields); !reader.empty();) reply.Bulk(reader.Sized());
}

bool ReplyWithEntry(Reply& reply, const Stream& stream, StreamId id, size_t extras) {
  bool found = false;
  stream.ForEach({id, id}, [&](const StreamEntry& entry) {
    ReplyWithEntry(reply, entry, extras);
    found = true;
    return false;
  });
  return found;
}

void ReplyWithEntries(Reply& reply, const Stream& stream, IdRange range, uint64_t count, Stream::Direction direction) {
  OpenArray entries(reply);
  const auto add = [&](const StreamEntry& entry) {
    ReplyWithEntry(entries.Add(), entry);
    return entries.size() < count;
  };
  stream.ForEach(range, add, direction);
  entries.Finish();
}

}  // namespace scoria
