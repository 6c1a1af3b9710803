// Whether two live servers, or clusters, hold the same data.
//
// While one follows the other, a key that was just written differs for a moment, and a busy one at nearly every look.
// But the follower passes through the same states. So a key that differs is read from both again and again, and is
// the same once the target shows any state that the source has shown.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "base/mutex.h"
#include "base/text.h"
#include "tools/admin/commands.h"
#include "tools/admin/remote_cluster.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxSuspects = 512;
constexpr size_t kRememberedLooks = 128;
constexpr uint64_t kMaxFindings = 100;
constexpr int64_t kInexactDeadlineMs = 2000;

struct Suspect {
  std::string key;
  std::deque<KeySummary> in_source;  // The latest last.
  std::deque<KeySummary> in_target;
  bool source_changed = false;
};

class Comparison {
 public:
  explicit Comparison(const AdminOptions& options)
      : patience_(options.patience_s), source_(options.source), target_(options.target) {}

  ExitCode Run() {
    RequireTwoSides();
    std::set<uint64_t> databases;
    for (RemoteData* const side : {&source_, &target_}) {
      for (Remote& server : side->servers()) {
        for (const auto& [db, keys] : server.KeyCounts()) databases.insert(db), total_ += keys;
      }
    }
    for (const uint64_t db : databases) CompareDatabase(db);
    CompareLibraries();
    return Conclude();
  }

 private:
  bool wants_more() const { return differences_ + unsettled_ < kMaxFindings; }

  // Any node of a cluster stands for its primaries, so even a primary and its replica are one side.
  void RequireTwoSides() {
    std::set<std::string> run_ids;
    for (Remote& server : source_.servers()) run_ids.insert(server.Info("server")["run_id"]);
    run_ids.erase("");
    for (Remote& server : target_.servers()) {
      if (run_ids.contains(server.Info("server")["run_id"]))
        throw std::runtime_error("the source and the target are one server, or in one cluster");
    }
  }

  void CompareDatabase(uint64_t db) {
    db_ = db;
    for (RemoteData* const side : {&source_, &target_}) {
      for (Remote& server : side->servers()) server.Call({"SELECT", std::to_string(db)});
    }
    for (Remote& server : source_.servers()) {
      server.ScanKeys([&](const Remote::Words& keys) {
        compared_ += keys.size();
        return Examine(keys, keys.size());
      });
    }
    Settle();
    for (Remote& server : target_.servers()) {
      server.ScanKeys([&](const Remote::Words& keys) { return Examine(source_.Lacking(keys), keys.size()); });
    }
    Settle();
  }

  bool Examine(const Remote::Words& keys, uint64_t scanned) {
    ShowProgress("comparing", done_ += scanned, total_);
    if (!wants_more()) return false;
    std::vector<Suspect> fresh;
    for (const std::string& key : keys) fresh.push_back({key});
    Look(fresh);
    std::ranges::move(fresh, std::back_inserter(suspects_));
    if (suspects_.size() >= kMaxSuspects) Settle();
    return true;
  }

  // Reads the keys from both, and keeps those that are still in doubt. Returns whether any has changed in the source.
  bool Look(std::vector<Suspect>& suspects) {
    Remote::Words keys;
    for (const Suspect& suspect : suspects) keys.push_back(suspect.key);
    const std::vector<KeySummary> in_source = source_.Read(keys);
    const std::vector<KeySummary> in_target = target_.Read(keys);
    bool any_changed = false;
    for (size_t i = 0; i < suspects.size(); ++i) {
      const bool changed = Remember(suspects[i].in_source, in_source[i]);
      suspects[i].source_changed |= changed;
      any_changed |= changed;
      Remember(suspects[i].in_target, in_target[i]);
    }
    std::erase_if(suspects, [this](const Suspect& suspect) {
      return HasMatch(suspect.in_source, suspect.in_target.back()) ||
             HasMatch(suspect.in_target, suspect.in_source.back());
    });
    return any_changed;
  }

  // Returns whether it follows another state.
  bool Remember(std::deque<KeySummary>& looks, const KeySummary& look) const {
    if (!looks.empty() && DifferenceOf(looks.back(), look).empty()) return false;
    if (looks.size() == kRememberedLooks) looks.pop_front();
    looks.push_back(look);
    return looks.size() > 1;
  }

  bool HasMatch(const std::deque<KeySummary>& looks, const KeySummary& other) const {
    return std::ranges::any_of(looks, [&](const KeySummary& look) { return DifferenceOf(look, other).empty(); });
  }

  // Empty if there is none.
  std::string_view DifferenceOf(const KeySummary& source, const KeySummary& target) const {
    if (source.is_torn || target.is_torn) return "changed while it was read";
    if (source.type != target.type) {
      if (target.type == kNoSuchKey) return "is missing from the target";
      return source.type == kNoSuchKey ? "is only in the target" : "has another type";
    }
    if (source.type == kNoSuchKey) return {};
    if (source.value != target.value) return "has another value";
    const bool is_exact = source_.has_exact_deadlines() && target_.has_exact_deadlines();
    if ((source.deadline_ms < 0) != (target.deadline_ms < 0) ||
        std::abs(source.deadline_ms - target.deadline_ms) > (is_exact ? 0 : kInexactDeadlineMs)) {
      return "has another deadline";
    }
    if (source.field_deadlines != target.field_deadlines) return "has other deadlines for its fields";
    return source.groups != target.groups ? "has other consumer groups" : "";
  }

  // Calls `look` until it returns true, or our patience has run out.
  bool Persist(absl::FunctionRef<bool()> look) const {
    for (const Deadline deadline = After(patience_); !look();) {
      ShowProgress("comparing", done_, total_);
      if (After({}) >= deadline) return false;
    }
    return true;
  }

  // A busy key is best caught by many quick looks. For a quiet one, only time can help.
  void Settle() {
    Persist([&] {
      if (!Look(suspects_) && !suspects_.empty()) std::this_thread::sleep_for(20ms);
      return suspects_.empty();
    });
    for (const Suspect& suspect : std::exchange(suspects_, {})) {
      if (!wants_more()) return;
      ++(suspect.source_changed ? unsettled_ : differences_);
      PrintLine(fmt::format("The key {} in database {} {}{}.", Quote(suspect.key), db_,
                            DifferenceOf(suspect.in_source.back(), suspect.in_target.back()),
                            suspect.source_changed ? ", but it was being written" : ""));
    }
  }

  static std::set<std::string> LibrariesOf(RemoteData& side) {
    std::set<std::string> sources;
    for (Remote& server : side.servers()) {
      const Value libraries = server.TryCall({"FUNCTION", "LIST", "WITHCODE"});
      const bool is_too_old = libraries.text.starts_with("ERR unknown command");
      if (libraries.kind == Value::Kind::kError && !is_too_old) server.Fail(Quote(libraries.text));
      for (const Value& library : libraries.elements) sources.insert(FieldOf(library, "library_code").text);
    }
    return sources;
  }

  void CompareLibraries() {
    const bool are_same = Persist([&] {
      if (LibrariesOf(source_) == LibrariesOf(target_)) return true;
      std::this_thread::sleep_for(100ms);
      return false;
    });
    if (are_same) return;
    ++differences_;
    PrintLine("The libraries of functions differ.");
  }

  ExitCode Conclude() const {
    if (differences_ + unsettled_ == 0) {
      PrintLine(fmt::format("Compared {} keys. The two servers hold the same data.", compared_));
      return ExitCode::kDone;
    }
    PrintLine(fmt::format("Compared {} keys{}. Differences: {}.", compared_,
                          wants_more() ? "" : ", and stopped at that many findings", differences_));
    if (unsettled_ > 0) {
      PrintLine(
          fmt::format("Keys that changed too often to tell: {}. Raise --patience, or compare again once the "
                      "writers have stopped.",
                      unsettled_));
    }
    return differences_ > 0 ? ExitCode::kFoundDamage : ExitCode::kFailed;
  }

  const std::chrono::seconds patience_;
  RemoteData source_;
  RemoteData target_;
  uint64_t db_ = 0;
  std::vector<Suspect> suspects_;
  uint64_t total_ = 0;  // Keys to scan, on both.
  uint64_t done_ = 0;
  uint64_t compared_ = 0;
  uint64_t differences_ = 0;
  uint64_t unsettled_ = 0;
};

}  // namespace

ExitCode CompareServers(const AdminOptions& options) { return Comparison(options).Run(); }

}  // namespace scoria
