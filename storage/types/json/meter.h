#pragma once

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string_view>

#include "encoding/json/parse.h"
#include "storage/engine/transaction.h"

namespace scoria::json {

// Counts the time and the memory that one command spends on JSON against its transaction, which moves a long command to
// a worker, and makes one that is short of memory wait. A container that allocates from it is counted too.
//
// A short path can ask for work that is exponential in its length, so the time also has a limit, which grows with the
// JSON that the command is given and opens.
class Meter final : public std::pmr::memory_resource {
 public:
  // A step takes about a nanosecond, and scans one byte.
  static constexpr uint64_t kFreeSteps = uint64_t{1} << 26;
  static constexpr uint64_t kStepsPerByte = 256;

  explicit Meter(Transaction& txn) : txn_(txn) {}
  Meter(const Meter&) = delete;
  ~Meter() override { txn_.Release(held_bytes_); }

  Transaction& txn() const { return txn_; }

  void AllowFor(uint64_t json_bytes) { max_steps_ += json_bytes * kStepsPerByte; }
  // For one of several parts of a command, which between them get no more than a whole one.
  void ShareFreeSteps(size_t parts) { max_steps_ -= kFreeSteps - kFreeSteps / parts; }
  // Throws LimitExceeded.
  void Spend(uint64_t steps) {
    steps_ += steps;
    if (steps_ - charged_steps_ >= kStepsPerUnit) Charge();
  }
  // For memory that comes from elsewhere, and is kept until it is released or the command ends.
  void Hold(size_t bytes);
  void Release(size_t bytes);

  // json::Parse, counted, and held to the limit on a document.
  Parsed Parse(std::string_view json, std::optional<FloatFormat> array_floats = std::nullopt);

 private:
  static constexpr uint64_t kStepsPerUnit = 512;

  void Charge();

  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* block, size_t bytes, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Transaction& txn_;
  uint64_t steps_ = 0;
  uint64_t charged_steps_ = 0;
  uint64_t max_steps_ = kFreeSteps;
  size_t held_bytes_ = 0;
};

}  // namespace scoria::json
