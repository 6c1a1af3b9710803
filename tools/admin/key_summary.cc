#include "tools/admin/key_summary.h"

#include <fmt/core.h>

#include <chrono>
#include <cmath>

#include "base/hashing.h"
#include "base/numbers.h"
#include "base/text.h"
#include "encoding/rdb/payload.h"
#include "encoding/score.h"

namespace scoria {
namespace {

constexpr size_t kPageElements = 128;
constexpr size_t kPageBytes = 256 << 10;

uint64_t Digest(std::initializer_list<std::string_view> parts) {
  uint64_t hash = 0;
  for (const std::string_view part : parts) hash = HashBytes(part, hash);
  return hash;
}

// Ranges that leave out their first id came only with Redis 6.2. Returns nothing after the last of all ids.
std::optional<std::string> IdAfter(std::string_view id) {
  const size_t dash = id.find('-');
  const uint64_t ms = ParseUint64(id.substr(0, dash)).value_or(UINT64_MAX);
  const uint64_t sequence = ParseUint64(id.substr(dash + 1)).value_or(UINT64_MAX);
  if (sequence < UINT64_MAX) return fmt::format("{}-{}", ms, sequence + 1);
  return ms < UINT64_MAX ? std::optional(fmt::format("{}-0", ms + 1)) : std::nullopt;
}

bool Knows(Remote& server, Remote::Words request) {
  return !server.TryCall(std::move(request)).text.starts_with("ERR unknown command");
}

}  // namespace

// One key's requests. Each reply asks for the next page, so the requests of many keys share each round trip.
class KeyReader::Walk {
 public:
  Walk(const KeyReader& reader, const std::string& key, KeySummary& summary)
      : reader_(reader), key_(key), summary_(summary) {}

  void Start() {
    Ask({"TYPE", key_}, [this](const Value& type) { ReadValue(summary_.type = type.text); });
    Ask({reader_.has_exact_deadlines_ ? "PEXPIRETIME" : "PTTL", key_}, [this](const Value& time) {
      const auto now = std::chrono::system_clock::now().time_since_epoch();
      const int64_t origin_ms = reader_.has_exact_deadlines_ ? 0 : now / std::chrono::milliseconds(1);
      summary_.deadline_ms = time.integer < 0 ? -1 : time.integer + std::min(origin_ms, INT64_MAX - time.integer);
    });
  }

 private:
  void Ask(Remote::Words request, Remote::OnReply on_reply) {
    reader_.server_.Ask(std::move(request), [this, on_reply = std::move(on_reply)](const Value& reply) {
      if (reply.kind != Value::Kind::kError) return on_reply(reply);
      summary_.is_torn = reply.text.starts_with("WRONGTYPE") || reply.text.starts_with("NOGROUP") ||
                         reply.text.starts_with("ERR no such key") || reply.text.starts_with("Existing key has wrong");
      if (!summary_.is_torn) reader_.server_.Fail(fmt::format("for the key {}: {}", Quote(key_), Quote(reply.text)));
    });
  }

  void ReadValue(const std::string& type) {
    if (type == "string") ReadString(0);
    else if (type == "list") ReadList(0);
    else if (type == "set") Scan("SSCAN", "0", &Walk::AddSetMembers);
    else if (type == "zset") Scan("ZSCAN", "0", &Walk::AddScoredMembers);
    else if (type == "hash") Scan("HSCAN", "0", &Walk::AddFields);
    else if (type == "stream") ReadEntries("-"), ReadGroups();
    else if (type == "ReJSON-RL") Ask({"JSON.GET", key_}, [this](const Value& text) { Add({Element(text)}); });
    else if (type != kNoSuchKey) ReadDump();
  }

  void Add(std::initializer_list<std::string_view> parts) { summary_.value += Digest(parts); }

  std::string_view Measured(const Value& value, uint64_t& longest) {
    summary_.bytes += value.text.size();
    longest = std::max<uint64_t>(longest, value.text.size());
    return value.text;
  }
  std::string_view Member(const Value& value) { return Measured(value, summary_.longest_member); }
  std::string_view Element(const Value& value) { return Measured(value, summary_.longest_element); }

  void ReadString(uint64_t at) {
    Ask({"GETRANGE", key_, std::to_string(at), std::to_string(at + kPageBytes - 1)}, [this, at](const Value& piece) {
      std::string bytes = piece.text;
      // A HyperLogLog caches its count there, and a read may bring that up to date on one server alone.
      const bool is_sketch = at == 0 && bytes.size() >= 16 && bytes.starts_with("HYLL") && bytes[4] == (bytes[4] & 1);
      if (is_sketch) bytes.erase(8, 8);
      Add({std::to_string(at), bytes});
      summary_.bytes += piece.text.size();
      if (piece.text.size() == kPageBytes) ReadString(at + kPageBytes);
    });
  }

  void ReadList(uint64_t at) {
    Ask({"LRANGE", key_, std::to_string(at), std::to_string(at + kPageElements - 1)}, [this, at](const Value& page) {
      for (uint64_t index = at; const Value& element : page.elements) Add({std::to_string(index++), Element(element)});
      if (page.elements.size() == kPageElements) ReadList(at + kPageElements);
    });
  }

  // A member comes twice only if the table is resized meanwhile. The key then differs, and is read again.
  void Scan(const char* command, const std::string& cursor, void (Walk::*add)(const Value&)) {
    Ask({command, key_, cursor, "COUNT", std::to_string(kPageElements)}, [this, command, add](const Value& page) {
      (this->*add)(ElementOf(page, 1));
      if (ElementOf(page, 0).text != "0") Scan(command, ElementOf(page, 0).text, add);
    });
  }

  void AddSetMembers(const Value& members) {
    for (const Value& member : members.elements) Add({Member(member)});
  }

  // Releases spell a score in different ways, and only some encodings keep the sign of a zero.
  void AddScoredMembers(const Value& pairs) {
    for (size_t i = 0; i < pairs.elements.size(); i += 2) {
      Add({Member(pairs.elements[i]), OrderKey(ParseLooseDouble(ElementOf(pairs, i + 1).text).value_or(NAN))});
    }
  }

  void AddFields(const Value& pairs) {
    Remote::Words request = {"HPEXPIRETIME", key_, "FIELDS", std::to_string(pairs.elements.size() / 2)};
    std::vector<uint64_t> fields;
    for (size_t i = 0; i < pairs.elements.size(); i += 2) {
      Add({Member(pairs.elements[i]), Element(ElementOf(pairs, i + 1))});
      fields.push_back(Digest({request.emplace_back(pairs.elements[i].text)}));
    }
    if (fields.empty() || !reader_.has_field_deadlines_) return;
    Ask(std::move(request), [this, fields](const Value& deadlines) {
      for (size_t i = 0; i < std::min(fields.size(), deadlines.elements.size()); ++i) {
        const int64_t deadline_ms = deadlines.elements[i].integer;
        if (deadline_ms >= 0) summary_.field_deadlines += HashBytes(std::to_string(deadline_ms), fields[i]);
      }
    });
  }

  // The id from which to go on, after a page of entries that each start with theirs.
  static std::optional<std::string> NextPage(const Value& page) {
    return page.elements.size() == kPageElements ? IdAfter(ElementOf(page.elements.back(), 0).text) : std::nullopt;
  }

  void ReadEntries(const std::string& first) {
    Ask({"XRANGE", key_, first, "+", "COUNT", std::to_string(kPageElements)}, [this](const Value& page) {
      for (const Value& entry : page.elements) {
        for (size_t index = 0; const Value& word : ElementOf(entry, 1).elements) {
          Add({ElementOf(entry, 0).text, std::to_string(index++), Element(word)});
        }
      }
      if (const auto next = NextPage(page)) ReadEntries(*next);
    });
  }

  // Times are left out, since each server has its own of when it last saw a consumer.
  void ReadGroups() {
    Ask({"XINFO", "STREAM", key_}, [this](const Value& info) { Add({FieldOf(info, "last-generated-id").text}); });
    Ask({"XINFO", "GROUPS", key_}, [this](const Value& groups) {
      for (const Value& info : groups.elements) {
        const std::string& group = FieldOf(info, "name").text;
        summary_.groups += Digest({"group", group, FieldOf(info, "last-delivered-id").text});
        Ask({"XINFO", "CONSUMERS", key_, group}, [this, group](const Value& consumers) {
          for (const Value& consumer : consumers.elements) {
            summary_.groups += Digest({"consumer", group, FieldOf(consumer, "name").text});
          }
        });
        ReadPending(group, "-");
      }
    });
  }

  void ReadPending(const std::string& group, const std::string& first) {
    Ask({"XPENDING", key_, group, first, "+", std::to_string(kPageElements)}, [this, group](const Value& page) {
      for (const Value& entry : page.elements) {
        summary_.groups += Digest({"pending", group, ElementOf(entry, 0).text, ElementOf(entry, 1).text,
                                   std::to_string(ElementOf(entry, 3).integer)});
      }
      if (const auto next = NextPage(page)) ReadPending(group, *next);
    });
  }

  // For a type that we cannot walk. Such payloads are equal only between servers of one make.
  void ReadDump() {
    Ask({"DUMP", key_}, [this](const Value& payload) {
      Add({std::string_view(payload.text).substr(0, payload.text.size() - rdb::kPayloadTrailerBytes)});
    });
  }

  const KeyReader& reader_;
  const std::string& key_;
  KeySummary& summary_;
};

// Without its arguments, a command that is known fails in another way.
KeyReader::KeyReader(Remote& server)
    : server_(server),
      has_exact_deadlines_(Knows(server, {"PEXPIRETIME"})),
      has_field_deadlines_(Knows(server, {"HPEXPIRETIME"})) {}

std::vector<KeySummary> KeyReader::Read(const std::vector<std::string>& keys) {
  std::vector<KeySummary> summaries(keys.size());
  std::deque<Walk> walks;
  for (size_t i = 0; i < keys.size(); ++i) walks.emplace_back(*this, keys[i], summaries[i]).Start();
  server_.Drain();
  return summaries;
}

}  // namespace scoria
