#include "storage/types/hyperloglog.h"

#include <algorithm>

namespace scoria {
namespace {

constexpr uint64_t kUnitsPerPass = 40;  // Over all the registers.
constexpr uint64_t kSparseBytesPerUnit = 256;

}  // namespace

HyperLogLog::HyperLogLog(Key key) : string_(std::move(key)), header_(hll::EmptySparse(), 0, hll::kHeaderBytes) {
  if (!string_.exists()) return;
  header_.resize(std::min<uint64_t>(string_.size(), hll::kHeaderBytes));
  string_.Read(0, header_);
}

std::string HyperLogLog::Load() { return string_.exists() ? std::string(string_.Bytes()) : hll::EmptySparse(); }

void HyperLogLog::Save(std::string sketch) {
  hll::ForgetCount(sketch);
  header_ = sketch.substr(0, hll::kHeaderBytes);
  string_.Rewrite(sketch);
}

bool HyperLogLog::Add(std::span<const std::string_view> elements) {
  if (is_dense()) return AddToDense(elements);
  std::string sketch = Load();
  bool changed = !string_.exists();
  for (const std::string_view element : elements) {
    key().txn().Charge(1 + sketch.size() / kSparseBytesPerUnit);
    changed |= hll::Raise(sketch, hll::Observe(element), max_sparse_bytes());
  }
  if (changed) Save(std::move(sketch));
  return changed;
}

bool HyperLogLog::AddToDense(std::span<const std::string_view> elements) {
  bool changed = false;
  for (const std::string_view element : elements) {
    const hll::Observation seen = hll::Observe(element);
    std::array<char, hll::kGroupBytes> group{};
    string_.Read(hll::GroupOffset(seen.index), group);
    if (!hll::RaiseInGroup(group, seen)) continue;
    string_.Write(hll::GroupOffset(seen.index), {group.data(), group.size()});
    changed = true;
  }
  if (changed && hll::CachedCount(header_)) {
    hll::ForgetCount(header_);
    string_.Write(0, header_);
  }
  return changed;
}

uint64_t HyperLogLog::Count() {
  if (const std::optional<uint64_t> cached = hll::CachedCount(header_)) return *cached;
  key().txn().Charge(kUnitsPerPass);
  const uint64_t count = hll::Estimate(string_.Bytes());
  hll::CacheCount(header_, count);
  string_.Write(0, header_);
  return count;
}

void HyperLogLog::MergeInto(hll::Registers& registers) {
  if (!string_.exists()) return;
  key().txn().Charge(kUnitsPerPass);
  hll::MergeInto(registers, string_.Bytes());
}

void HyperLogLog::RaiseTo(const hll::Registers& registers, bool may_be_sparse) {
  std::string sketch = Load();
  for (uint32_t index = 0; may_be_sparse && index < hll::kRegisters && hll::IsSparse(sketch); ++index) {
    if (registers[index] == 0) continue;
    key().txn().Charge(1 + sketch.size() / kSparseBytesPerUnit);
    hll::Raise(sketch, {index, registers[index]}, max_sparse_bytes());
  }
  if (!may_be_sparse || !hll::IsSparse(sketch)) hll::AssignDense(sketch, registers);
  Save(std::move(sketch));
}

bool HyperLogLog::MakeDense() {
  if (is_dense()) return false;
  hll::Registers registers{};
  MergeInto(registers);
  std::string sketch = Load();
  hll::AssignDense(sketch, registers);
  header_ = sketch.substr(0, hll::kHeaderBytes);
  string_.Rewrite(sketch);
  return true;
}

}  // namespace scoria
