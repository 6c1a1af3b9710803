#include "storage/types/json/meter.h"

#include <fmt/core.h>

#include <cassert>
#include <cstddef>

#include "base/errors.h"

namespace scoria::json {

void Meter::Charge() {
  // What a primary has done, its replica must do.
  if (steps_ > max_steps_ && !txn_.is_replay()) {
    throw LimitExceeded(fmt::format("the path needs more than the {} steps that are allowed for it", max_steps_));
  }
  const uint64_t units = (steps_ - charged_steps_) / kStepsPerUnit;
  charged_steps_ += units * kStepsPerUnit;
  txn_.Charge(units);
}

void Meter::Hold(size_t bytes) {
  txn_.Hold(bytes);
  held_bytes_ += bytes;
}

void Meter::Release(size_t bytes) {
  txn_.Release(bytes);
  held_bytes_ -= bytes;
}

Parsed Meter::Parse(std::string_view json, std::optional<FloatFormat> array_floats) {
  AllowFor(json.size());
  Spend(json.size() * (array_floats ? 32 : 6));
  const size_t working_bytes = 4 * json.size();  // A padded copy, an index of its tokens, its strings, and the result.
  Hold(working_bytes);
  Parsed parsed = json::Parse(json, array_floats, txn_.limits().memory.one_value());
  Release(working_bytes);
  Hold(parsed.text.size());
  return parsed;
}

void* Meter::do_allocate(size_t bytes, [[maybe_unused]] size_t alignment) {
  assert(alignment <= alignof(std::max_align_t));
  txn_.Hold(bytes);
  return operator new(bytes);
}

void Meter::do_deallocate(void* block, size_t bytes, size_t /*alignment*/) {
  operator delete(block, bytes);
  txn_.Release(bytes);
}

}  // namespace scoria::json
