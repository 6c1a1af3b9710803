#include "storage/backup/s3_lease.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/checksum.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/random.h"

namespace scoria {
namespace {

using LockKind = ObjectStore::LockKind;

constexpr const char* kFolder = "locks";
constexpr int kRenewalsPerTerm = 9;
constexpr int64_t kReleaseUs = 3'000'000;

std::string_view NameOf(LockKind kind) {
  return kind == LockKind::kWrite ? "write" : kind == LockKind::kRead ? "read" : "prune";
}

LockKind RivalOf(LockKind kind) {
  return kind == LockKind::kWrite ? kind : kind == LockKind::kRead ? LockKind::kPrune : LockKind::kRead;
}

// The same for exactly those processes that agree on what a process id means.
const std::string& Machine() {
  static const std::string kMachine = [] {
    try {
      std::string facts = std::filesystem::read_symlink("/proc/self/ns/pid");
      ForEachPiece("/proc/sys/kernel/random/boot_id", [&](std::string_view piece) { facts += piece; });
      return Checksum::Of(facts);
    } catch (const std::runtime_error&) {
      return SecureRandomHex(Checksum::kDigits);
    }
  }();
  return kMachine;
}

// So that a backup which was killed can be run again at once.
bool HolderHasDied(const std::string& name) {
  const std::vector<std::string> fields = absl::StrSplit(name, '-');
  if (fields.size() != 4 || fields[1] != Machine()) return false;
  const int64_t process = ParseInt64(fields[2]).value_or(0);
  return process > 0 && kill(static_cast<pid_t>(process), 0) != 0 && errno == ESRCH;
}

std::string LeasePath(const std::string& name) { return fmt::format("{}/{}", kFolder, name); }

}  // namespace

S3Lease::S3Lease(const S3Location& location, const TransferOptions& options, LockKind kind)
    : kind_(kind),
      name_(fmt::format("{}-{}-{}-{}", NameOf(kind), Machine(), getpid(), SecureRandomHex(16))),
      term_(options.lock_term),
      client_(location, OwnOptions(options)) {}

// A job that was cancelled still lets go of its lock.
TransferOptions S3Lease::OwnOptions(TransferOptions options) {
  options.bytes_per_second = 0;
  options.cancelled = [this, cancelled = options.cancelled] {
    return release_by_us_ == INT64_MAX ? cancelled() : SteadyUs() > release_by_us_;
  };
  return options;
}

S3Lease::~S3Lease() {
  release_by_us_ = SteadyUs() + kReleaseUs;
  renewals_.reset();
  try {
    client_.Send({.method = "DELETE", .name = LeasePath(name_)});
  } catch (const std::exception& error) {
    Log(LogLevel::kVerbose, "A lock on the repository is left to lapse: {}", error.what());
  }
}

bool S3Lease::Acquire() {
  Renew();
  const std::vector<S3Object> locks = client_.List(kFolder);
  const auto own = std::ranges::find(locks, name_, &S3Object::name);
  if (own == locks.end()) throw StorageError("the store does not list an object that it has just taken");
  for (const S3Object& other : locks) {
    if (other.name == name_) continue;
    if (own->modified_ms - other.modified_ms > term_.count() || HolderHasDied(other.name)) {
      client_.Send({.method = "DELETE", .name = LeasePath(other.name)});
    } else if (other.name.starts_with(NameOf(RivalOf(kind_)))) {
      return false;
    }
  }
  renewals_.emplace("backup lock", [this, is_new = true]() mutable {
    if (!std::exchange(is_new, false) && is_held()) Renew();
    return term_ / kRenewalsPerTerm;
  });
  return true;
}

// The last third of the term is for a write that is already on its way.
void S3Lease::Renew() {
  const int64_t sent_us = BootUs();
  client_.Send({.method = "PUT", .name = LeasePath(name_)});
  if (is_held()) held_until_us_ = sent_us + std::chrono::microseconds(term_).count() * 2 / 3;
}

bool S3Lease::is_held() const { return BootUs() < held_until_us_; }

void S3Lease::RequireHeld() const {
  if (!is_held()) throw StorageError("the lock on the repository could not be renewed in time");
}

}  // namespace scoria
