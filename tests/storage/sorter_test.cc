#include "storage/tree/sorter.h"

#include <algorithm>
#include <random>

#include "tests/support/store_test.h"

namespace scoria {
namespace {

using SorterTest = StoreTest;

TEST_F(SorterTest, IsAStableSortFromEitherEndWhetherOrNotItFitsInMemory) {
  using Pair = std::pair<std::string, std::string>;
  limits_.memory.total = MemoryBudget::kMinimum;
  std::mt19937 random(1);
  for (const auto& [count, from] : {std::pair(0, End::kFront),
                                    {500, End::kFront},
                                    {500, End::kBack},
                                    {30'000, End::kFront},
                                    {30'000, End::kBack}}) {
    std::vector<Pair> model;
    model.reserve(count);
    for (int i = 0; i < count; ++i) {  // Keys that tie, that differ only in length, and that differ only late.
      model.emplace_back(std::string(random() % 11, '\0').append(random() % 3, static_cast<char>(random() % 3 * 100)),
                         std::string(random() % 400, 'v') + std::to_string(i));
    }
    std::vector<Pair> sorted;
    Transact([&, from = from](Transaction& txn) {
      Sorter sorter(txn, from);
      for (const auto& [key, value] : model) sorter.Add(key, value);
      sorter.ForEach([&](std::string_view key, std::string_view value) { sorted.emplace_back(key, value); }, 0, 100);
      sorter.ForEach([&](std::string_view key, std::string_view value) { sorted.emplace_back(key, value); }, 100);
    });
    if (from == End::kFront) std::ranges::stable_sort(model, std::less(), &Pair::first);
    else std::ranges::stable_sort(model, std::greater(), &Pair::first);
    EXPECT_TRUE(sorted == model) << count;
  }
  EXPECT_GT(RowsIn(RowsOf(Family::kZsetScores)), 0);
}

}  // namespace
}  // namespace scoria
