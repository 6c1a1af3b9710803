#include "storage/log/batch.h"

#include <algorithm>

#include "encoding/splice.h"

namespace scoria {
namespace {

constexpr size_t kMinSplicedBytes = 192;
constexpr size_t kMaxSplicedBytes = 128 << 10;
// Each splice adds 1 to a row's cost. See Row::splice_cost.
constexpr uint8_t kMaxSpliceCost = 32;

}  // namespace

std::vector<const Row*> LatestInKeyOrder(std::span<const Row> rows) {
  struct Version {
    std::string_view key;
    const Row* row;
  };
  std::vector<Version> versions;
  versions.reserve(rows.size());
  for (const Row& row : rows) versions.push_back({row.key(), &row});
  std::ranges::stable_sort(versions, {}, &Version::key);

  std::vector<const Row*> latest;
  latest.reserve(rows.size() + 1);
  for (const auto& [key, row] : versions) {
    while (!row->is_splice() && !latest.empty() && latest.back()->hashed_key() == row->hashed_key()) latest.pop_back();
    latest.push_back(row);
  }
  return latest;
}

bool MayBeSpliced(const Row& row) {
  const size_t bytes = row.value().size();
  return bytes >= kMinSplicedBytes && bytes <= kMaxSplicedBytes && FamilyOf(row.key()) != Family::kSystem;
}

Batch::Batch(std::span<const Row> rows, std::span<const Row> bases)
    : whole(LatestInKeyOrder(rows)), for_record(whole), for_disk(whole) {
  splices_.reserve(bases.size());
  size_t i = 0;
  for (const Row* const base : LatestInKeyOrder(bases)) {
    while (whole[i]->hashed_key() != base->hashed_key()) ++i;
    const Row& row = *whole[i];
    const std::optional<std::string> splice = MayBeSpliced(row) ? FindSplice(base->value(), row.value()) : std::nullopt;
    if (!splice) continue;
    for_record[i] = &splices_.emplace_back(Row::Splice(row.key(), *splice));
    if (base->splice_cost() >= kMaxSpliceCost) continue;
    row.set_splice_cost(base->splice_cost() + 1);
    for_disk[i] = for_record[i];
  }
}

void ResolveSplices(std::span<const Row* const> rows, absl::FunctionRef<Row(std::string_view)> stored,
                    absl::FunctionRef<void(Row)> emit) {
  for (auto next = rows.begin(); next != rows.end();) {
    const std::string_view row_key = (*next)->key();
    Row row = (*next)->is_splice() ? stored(row_key) : **next++;
    const auto is_spliced = [&] { return next != rows.end() && (*next)->is_splice() && (*next)->key() == row_key; };
    if (is_spliced()) {
      std::string value(row.value());
      for (; is_spliced(); ++next) ApplySplice((*next)->value(), value);
      row = Row(row_key, value);
    }
    emit(std::move(row));
  }
}

}  // namespace scoria
