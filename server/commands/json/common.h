// What the JSON commands share. Their errors are RedisJSON's, of which some have no code.
//
// A JSONPath gets an array with a reply for each match, in which a match of the wrong kind has a null. A legacy path
// gets one reply, or an error: a command that reads answers for the first match, and one that writes for the last.
#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "server/exec/call.h"
#include "storage/types/json/document.h"
#include "storage/types/json/path.h"

namespace scoria::json {

inline constexpr std::string_view kLegacyRoot = ".";

inline constexpr std::array<KeySpec, 2> kReadsDocument = {KeyAt(1, kReads)};
inline constexpr std::array<KeySpec, 2> kUpdatesDocument = {KeyAt(1, kUpdates)};
inline constexpr std::array<KeySpec, 2> kUpdatesAndShows = {KeyAt(1, kUpdates | kAccess)};

inline CommandError NoDocumentError() { return Error("could not perform this operation on a key that doesn't exist"); }
inline CommandError NoPathError() { return Error("Path does not exist"); }
inline CommandError NoPathOrError(std::string_view other) { return Error("Path does not exist or {}", other); }
inline CommandError WrongKindError(std::string_view expected) {
  return CommandError(fmt::format("WRONGTYPE wrong type of path value - expected {}", expected));
}

inline std::string_view NextPathOrRoot(Call& call) { return call.args.empty() ? kLegacyRoot : call.args.Next(); }

// These throw CommandError.
Parsed ParseValue(Meter& meter, std::string_view json, std::optional<FloatFormat> array_floats = std::nullopt);
Path ParsePath(Meter& meter, std::string_view text);
// Returns the key, unless it holds another type.
Key ExpectJson(Key key);

// The one document of a command.
struct Target {
  explicit Target(const Key& key) : meter(key.txn()), document(meter, ExpectJson(key)) {}

  bool exists() const { return document.exists(); }
  // Throws NoDocumentError.
  Nodes Find(std::string_view path);
  // Saves the edits, and publishes an event with the command's name.
  void Save(const Call& call);

  Meter meter;
  Document document;
};

// Replies for the matches of a command that reads values of one kind. For a legacy path, there must be a match, and
// `wrong_kind` is thrown if the first is of another kind.
void ReplyForEach(Call& call, std::string_view path, const Nodes& matches, Kind kind, const CommandError& wrong_kind,
                  absl::FunctionRef<void(const Node&)> reply_for);

// Edits the matches that are of one kind, inner ones before outer ones, and keeps what `edit` returns for each.
template <typename Result>
class Edits {
 public:
  Edits(Target& target, std::string_view path, Kind kind, absl::FunctionRef<Result(const Node&)> edit)
      : results_(&target.meter) {
    const Nodes matches = target.Find(path);
    std::pmr::vector<size_t> order(&target.meter);
    for (size_t i = 0; i < matches.size(); ++i) {
      if (matches[i].kind() == kind) order.push_back(i);
    }
    if (!order.empty()) last_ = order.back();
    std::ranges::sort(order, {}, [&](size_t i) { return std::pair(~matches[i].begin(), i); });
    results_.resize(matches.size());
    for (const size_t i : order) results_[i] = edit(matches[i]);
  }

  bool any() const { return last_.has_value(); }
  // For a legacy path. Throws NoPathOrError(`otherwise`) if nothing was edited.
  const Result& Last(std::string_view otherwise) const {
    return last_ ? *results_[*last_] : throw NoPathOrError(otherwise);
  }
  const auto& results() const { return results_; }

  void ReplyWithAll(Reply& reply, absl::FunctionRef<void(const Result&)> reply_with) const {
    reply.Array(results_.size());
    for (const std::optional<Result>& result : results_) result ? reply_with(*result) : reply.Null();
  }

 private:
  std::pmr::vector<std::optional<Result>> results_;
  std::optional<size_t> last_;
};

// All of a command that edits values of one kind, and replies with their new lengths.
void EditForLengths(Call& call, Target& target, std::string_view path, Kind kind, std::string_view otherwise,
                    absl::FunctionRef<uint64_t(const Node&)> edit);

}  // namespace scoria::json
