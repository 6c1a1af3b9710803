#include "server/replication/redis_feed.h"

#include <filesystem>
#include <optional>

#include "base/errors.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/periodic_task.h"
#include "base/random.h"
#include "encoding/rdb/format.h"
#include "server/replication/sink.h"
#include "server/stats/stats.h"
#include "storage/maintenance/checkpoints.h"
#include "storage/rdb/files.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr size_t kEndMarkDigits = 40;
// A replica asks again as soon as its link is closed, and each refusal has cost a survey of every key.
constexpr auto kPauseAfterRefusal = 10s;
constexpr int64_t kFirstValkeyWithFieldDeadlines = 9;

constexpr std::string_view kFiltersCause =
    "only Scoria can hold Bloom and Cuckoo filters, and 'repl-skip-filters' is no";

// What a replica is known to read. It gives its id back when it resumes, so the id's last two digits can keep this.
struct Ability {
  static constexpr uint64_t kJsonMark = 50;
  static_assert(rdb::kNewestVersion < kJsonMark);

  uint64_t version;  // Of RDB.
  bool has_json = false;

  static Ability Decode(std::string_view digits) {
    const uint64_t number = ParseUint64(digits).value_or(0);
    return {number % kJsonMark, number >= kJsonMark};
  }
  std::string Encode() const { return fmt::format("{:02}", version + (has_json ? kJsonMark : 0)); }
  Ability With(Ability more) const { return {std::max(version, more.version), has_json || more.has_json}; }
  bool operator==(const Ability&) const = default;
};

// What the caveats of the stream ask of a replica, as versions of RDB.
struct Requirement {
  Caveat caveat;
  uint64_t version;
  std::string_view cause;
};
constexpr Requirement kRequirements[] = {
    {Caveat::kFieldDeadlines, rdb::kFirstVersionWithFieldDeadlines, "field deadlines need Redis 7.4 or Valkey 9"},
    {Caveat::kRedis88, rdb::kVersionOfRedis88, "XNACK, or a stream that was restored, needs Redis 8.8"}};

// The version that a replica's greeting vouches for. Valkey's are given as those of Redis that can hold the same.
uint64_t VersionVouchedFor(const Greeting& greeting) {
  if (greeting.is_redis_8 || greeting.valkey_version >= kFirstValkeyWithFieldDeadlines) {
    return rdb::kFirstVersionWithFieldDeadlines;
  }
  return greeting.valkey_version != 0 ? rdb::kFirstVersionWithActivity : rdb::kFirstVersionWithFunctions;
}

// One RDB file, from a checkpoint.
class FileSender {
 public:
  // Given the file's contents, and the offset of the command stream at which it stands, returns what to send ahead of
  // it. It throws std::runtime_error to refuse.
  using Preamble = absl::FunctionRef<std::string(const rdb::Exported&, uint64_t offset)>;

  FileSender(const FeedSource& source, Client& client, Sink& sink, const Greeting& greeting)
      : source_(source), client_(client), sink_(sink), greeting_(greeting) {}

  // Returns false if it has sent an error instead. `before_end` runs just ahead of the last bytes.
  bool Send(rdb::ExportOptions options, Preamble preamble, absl::FunctionRef<void()> before_end) try {
    KeepAlive();
    const Store::SecondBudget budget(source_.store);
    sink_.ThrowIfStopped();
    const TemporaryCheckpoint checkpoint(source_.checkpoints);
    Store copy(budget.OptionsFor(checkpoint.path(), Role::kMirror));
    options.only_functions = greeting_.wants_only_functions;
    options.for_valkey = greeting_.valkey_version != 0;
    options.progress = [this](auto&&...) { sink_.ThrowIfStopped(); };
    options.after_survey = [&](const rdb::Exported& contents) {
      preamble_ = preamble(contents, copy.commands().end());
    };
    if (greeting_.takes_end_mark) SendWithMark(copy, options, before_end);
    else SendWithLength(copy, options, checkpoint.path() + "/sync.rdb", before_end);
    return true;
  } catch (const std::runtime_error& error) {
    if (started_) throw;
    Log(LogLevel::kWarning, "Cannot send the data to {}: {}", client_.peer.address, error.what());
    std::string refusal;
    Reply(refusal, Protocol::kResp2).Error(fmt::format("ERR {}", error.what()));
    Start(refusal);
    return false;
  }

 private:
  // While it waits for an answer, a Redis takes an empty line for a sign of life.
  void KeepAlive() {
    keep_alive_.emplace("feed", [&client = client_, is_first = true]() mutable {
      if (!std::exchange(is_first, false)) client.outbox.Append("\n", /*depends_on=*/0);
      client.Wake();
      return 1s;
    });
  }

  void Start(std::string_view header) {
    keep_alive_.reset();
    started_ = true;
    sink_.Write(header);
  }

  void SendWithMark(Store& copy, const rdb::ExportOptions& options, absl::FunctionRef<void()> before_end) {
    const std::string mark = SecureRandomHex(kEndMarkDigits);
    rdb::Output out([&](std::string_view piece) {
      if (!started_) Start(fmt::format("{}$EOF:{}\r\n", preamble_, mark));
      sink_.Write(piece);
    });
    rdb::Write(copy, source_.config.Get()->limits, out, options);
    before_end();
    sink_.Write(mark);
  }

  void SendWithLength(Store& copy, rdb::ExportOptions options, const std::string& path,
                      absl::FunctionRef<void()> before_end) {
    options.before_write = [this](uint64_t /*bytes*/) {
      if (source_.store.headroom().room() >= Room::kInReserve) throw OutOfSpace("the disk has no room for the file");
    };
    rdb::Export(copy, source_.config.Get()->limits, path, options);
    uint64_t left = std::filesystem::file_size(path);
    Start(fmt::format("{}${}\r\n", preamble_, left));
    File file(path);
    std::string buffer(Sink::kPieceBytes, '\0');
    for (std::string_view piece; !(piece = file.Read(buffer)).empty(); sink_.Write(piece)) {
      if ((left -= piece.size()) == 0) before_end();
    }
  }

  const FeedSource& source_;
  Client& client_;
  Sink& sink_;
  const Greeting& greeting_;
  std::optional<PeriodicTask> keep_alive_;
  std::string preamble_;
  bool started_ = false;
};

class RedisFeed {
 public:
  RedisFeed(const FeedSource& source, Client& client, const std::stop_token& stop, const RedisSync& sync,
            const CommandStream::Subscription& subscription, FeedState& state)
      : source_(source),
        client_(client),
        stop_(stop),
        sync_(sync),
        subscription_(subscription),
        state_(state),
        stream_(source.store.commands()),
        sink_(source.config, client, stop),
        ability_(vouched_) {}

  void Run() {
    const std::stop_callback on_stop(stop_, [this] { stream_.backlog().InterruptReaders(); });
    if (!Resume() && !SendFile()) return SleepUnlessStopped(kPauseAfterRefusal, stop_);
    state_.online = sync_.is_psync;  // One that sent SYNC acknowledges nothing, and so must not time out.
    std::string buffer(Sink::kPieceBytes, '\0');
    while (true) {
      const uint64_t offset = reader_->offset();
      const std::string_view piece = reader_->Read(buffer, 1s);
      sink_.ThrowIfStopped();
      if (const std::optional<std::string_view> obstacle = ObstacleAfter(offset, ability_)) {
        throw std::runtime_error(fmt::format("it needs a full sync, because {}", *obstacle));
      }
      if (stream_.HasAfter(Caveat::kFilter, offset)) WarnOfFilters();
      if (!piece.empty()) sink_.Write(piece);
    }
  }

 private:
  std::string IdFor(Ability ability) const {
    if (ability == vouched_) return subscription_.id();
    return subscription_.id().substr(0, CommandStream::kRandomIdDigits) + ability.Encode();
  }

  std::optional<std::string_view> ObstacleAfter(uint64_t offset, Ability ability) const {
    if (subscription_.has_ended()) return "this server has been told to follow another";
    if (stream_.HasAfter(Caveat::kGap, offset)) return "a write was too large to pass on within maxmemory";
    if (stream_.HasAfter(Caveat::kFilter, offset) && !skips_filters()) return kFiltersCause;
    if (stream_.HasAfter(Caveat::kModule, offset) && !ability.has_json) return "JSON needs a module, which it may lack";
    for (const Requirement& requirement : kRequirements) {
      if (requirement.version > ability.version && stream_.HasAfter(requirement.caveat, offset))
        return requirement.cause;
    }
    return std::nullopt;
  }

  bool Resume() {
    const std::string_view id = sync_.id;
    const std::string_view proved = id.substr(std::min(id.size(), CommandStream::kRandomIdDigits));
    const Ability ability = vouched_.With(Ability::Decode(proved));
    const uint64_t offset = sync_.offset;
    const bool resumes = id == IdFor(ability) && offset >= stream_.backlog().begin() && offset <= stream_.end() &&
                         !ObstacleAfter(offset, ability);
    source_.stats.Add(resumes ? Counter::kResumedSyncs : Counter::kFullSyncs);
    if (!resumes && sync_.is_psync && id != "?") source_.stats.Add(Counter::kRefusedResumptions);
    Log(LogLevel::kNotice, "The replica at {} {}", client_.peer.address, resumes ? "resumes" : "needs a full sync");
    if (!resumes) return false;
    ability_ = ability;
    reader_.emplace(stream_.backlog(), offset);
    state_.has_data = true;
    sink_.Status(fmt::format("CONTINUE {}", id));
    return true;
  }

  bool SendFile() {
    const Backlog::Reader claim(stream_.backlog(), stream_.end());  // Until the checkpoint has given its own offset.
    rdb::ExportOptions options{.skip_filters = true,
                               .keeps_due_keys = true,
                               .omits_activity = ability_.version < rdb::kFirstVersionWithActivity};
    // The data may no longer show what the stream has needed, but the stream is likely to need it again.
    for (const Requirement& requirement : kRequirements) {
      if (is_valkey() || requirement.version <= ability_.version || !stream_.HasHad(requirement.caveat)) continue;
      options.least_version = requirement.version;
    }
    const auto preamble = [this](const rdb::Exported& contents, uint64_t offset) {
      Accept(contents);
      reader_.emplace(stream_.backlog(), offset);
      return sync_.is_psync ? fmt::format("+FULLRESYNC {} {}\r\n", IdFor(ability_), offset) : "";
    };
    if (!FileSender(source_, client_, sink_, sync_.greeting).Send(options, preamble, [this] {
          state_.has_data = true;
        }))
      return false;
    // Redis sees the mark only if it is the last thing that it has read, and says so with an acknowledgement.
    if (sync_.greeting.takes_end_mark) state_.acknowledged.Wait(kNever, stop_);
    return true;
  }

  void Accept(const rdb::Exported& contents) {
    if (subscription_.has_ended()) throw std::runtime_error("this server has been told to follow another");
    if (is_valkey() && contents.version > ability_.version) {
      throw std::runtime_error(fmt::format("Valkey {} cannot hold the data, which takes {}",
                                           sync_.greeting.valkey_version, contents.DescribeVersion()));
    }
    if (contents.skipped_filters > 0 && !skips_filters()) throw std::runtime_error(std::string(kFiltersCause));
    ability_ = ability_.With({contents.version, contents.has_json});
    Log(LogLevel::kNotice, "Sending the replica at {} {}", client_.peer.address, contents.DescribeVersion());
    if (contents.skipped_filters > 0) WarnOfFilters();
  }

  void WarnOfFilters() {
    if (std::exchange(warned_of_filters_, true)) return;
    Log(LogLevel::kWarning, "The replica at {} will lack the Bloom and Cuckoo filters, which only Scoria can hold",
        client_.peer.address);
  }

  bool skips_filters() const { return source_.config.Get()->replication.skips_filters; }
  bool is_valkey() const { return sync_.greeting.valkey_version != 0; }

  const FeedSource& source_;
  Client& client_;
  const std::stop_token& stop_;
  const RedisSync& sync_;
  const CommandStream::Subscription& subscription_;
  FeedState& state_;
  CommandStream& stream_;
  Sink sink_;
  const Ability vouched_{VersionVouchedFor(sync_.greeting)};
  Ability ability_;
  std::optional<Backlog::Reader> reader_;
  bool warned_of_filters_ = false;
};

}  // namespace

void FeedRedis(const FeedSource& source, Client& client, const std::stop_token& stop, const RedisSync& sync,
               const CommandStream::Subscription& subscription, FeedState& state) {
  RedisFeed(source, client, stop, sync, subscription, state).Run();
}

void FeedRdbFile(const FeedSource& source, Client& client, const std::stop_token& stop, const Greeting& greeting) {
  Sink sink(source.config, client, stop);
  FileSender(source, client, sink, greeting)
      .Send(
          {}, [](auto&&...) { return std::string(); }, [] {});
}

}  // namespace scoria
