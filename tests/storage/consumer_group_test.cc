#include <algorithm>
#include <map>
#include <random>

#include "storage/types/stream.h"
#include "tests/support/store_test.h"

namespace scoria {
namespace {

using PendingModel = std::map<StreamId, PendingEntry>;

// Each is a prefix of the next, and the last is too long for a page to hold whole.
const std::string kOwners[] = {"", "a", "a\1", "a\1" + std::string(300, 'x')};

std::vector<StreamId> Collect(absl::FunctionRef<void(ConsumerGroup::PendingVisitor)> walk) {
  std::vector<StreamId> ids;
  walk([&](const PendingEntry& entry) {
    ids.push_back(entry.id);
    return true;
  });
  return ids;
}

void ExpectIndexesToMatch(const ConsumerGroup& group, const PendingModel& model) {
  std::vector<StreamId> ids;
  std::map<std::optional<std::string>, std::vector<StreamId>> ids_of;
  for (const auto& [id, entry] : model) ids_of[entry.owner].push_back(ids.emplace_back(id));
  EXPECT_EQ(Collect([&](auto visit) { group.ForEachPending({}, visit); }), ids);
  EXPECT_EQ(group.PendingCountOf(std::nullopt), ids_of[std::nullopt].size());
  for (const std::string& owner : kOwners) {
    EXPECT_EQ(Collect([&](auto visit) { group.ForEachPendingOf(owner, {}, visit); }), ids_of[owner]);
    EXPECT_EQ(group.PendingCountOf(owner), ids_of[owner].size());
  }
  std::ranges::sort(ids, {}, [&](StreamId id) { return std::pair(model.at(id).delivered_ms, model.at(id).turn); });
  EXPECT_EQ(Collect([&](auto visit) { group.ForEachPendingByAge(visit); }), ids);
}

using ConsumerGroupTest = StoreTest;

TEST_F(ConsumerGroupTest, RandomChangesKeepTheThreeIndexesInStep) {
  std::mt19937_64 random(1);
  PendingModel model;
  uint64_t turn = 0;
  const auto change = [&](ConsumerGroup& group) {
    const StreamId id{.ms = random() % 300, .sequence = random() % 3 * (UINT64_MAX / 2)};
    const std::string& owner = kOwners[random() % std::size(kOwners)];
    if (const uint64_t choice = random() % 1000; choice == 0) {
      group.EraseConsumer(owner);
      std::erase_if(model, [&](const auto& pending) { return pending.second.owner == owner; });
    } else if (choice < 300) {
      EXPECT_EQ(group.ErasePending(id), model.erase(id) == 1);
    } else {
      PendingEntry entry{.id = id, .turn = ++turn};
      if (choice >= 400) entry = {id, owner, static_cast<int64_t>(1 + random() % 300), 1, turn};
      group.PutPending(model[id] = entry);
    }
  };

  for (int round = 0; round < 30; ++round) {
    Transact([&](Transaction& txn) {
      Stream stream(Key(txn, 0, "s"));
      stream.Create();
      ConsumerGroup group = round == 0 ? stream.CreateGroup("g", {}) : stream.FindGroup("g").value();
      ExpectIndexesToMatch(group, model);
      for (int i = 0; i < 150; ++i) change(group);
      group.Save();
    });
    if (round % 10 == 5) Reopen();
  }
}

TEST_F(ConsumerGroupTest, SurvivesATrimTooLargeForOneTransaction) {
  constexpr uint64_t kEntries = 30'000;
  limits_.memory.total = 12 << 20;
  const std::string value(300, 'v');  // Long enough for a row of its own.
  Transact([&](Transaction& txn) {
    Stream stream(Key(txn, 0, "s"));
    stream.Create();
    for (uint64_t ms = 1; ms <= kEntries; ++ms) stream.Append({ms}, std::array<std::string_view, 2>{"f", value});
    ConsumerGroup group = stream.CreateGroup("g", {});
    for (uint64_t ms = 100; ms <= kEntries; ms += 100) group.PutPending({.id = {ms}});
    group.Save();
  });
  Transact([&](Transaction& txn) {
    EXPECT_EQ(Stream(Key(txn, 0, "s")).Trim(kEntries - 101, UINT64_MAX, References::kDrop), kEntries - 101);
  });
  Reopen();
  Transact([&](Transaction& txn) {
    const Stream stream(Key(txn, 0, "s"));
    EXPECT_EQ(stream.FirstId().ms, kEntries - 100);
    EXPECT_EQ(stream.FindGroup("g").value().pending_count(), 2U);
  });
}

}  // namespace
}  // namespace scoria
