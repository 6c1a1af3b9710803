#include "storage/tree/counted_tree.h"

#include <algorithm>
#include <deque>
#include <map>
#include <random>

#include "storage/engine/engine.h"
#include "storage/tree/counted_tree_builder.h"
#include "tests/support/store_test.h"

namespace scoria {
namespace {

using namespace std::string_literals;

struct ModelElement {
  std::string key;
  std::string value;
};

class CountedTreeTest : public StoreTest {
 protected:
  // Runs `body` on the tree that a key holds, and stores the tree again.
  template <typename Body>
  void WithTree(Body body) {
    Transact([&](Transaction& txn) {
      Key key(txn, 0, "tree");
      CountedTree tree(txn, {Family::kListItems, key.metadata().object}, key.metadata().payload);
      body(tree);
      const std::string root = tree.Root();
      key.Store({.type = ValueType::kList, .object = tree.object(), .payload = root});
    });
  }

  uint64_t Below(uint64_t bound) { return random_() % bound; }
  // Mostly at the two ends, where the counts drift.
  uint64_t RankBelow(uint64_t bound) { return Below(2) == 0 ? Below(bound) : Below(2) * (bound - 1); }
  std::string RandomValue() { return std::string(Below(20) == 0 ? 300 : Below(150), 'v') + std::to_string(Below(99)); }

  // Many share more than a separator can hold.
  std::string RandomKey() {
    constexpr size_t kSharedBytes[] = {0, 0, 50, 62, 63, 64, 100, 300};
    return std::string(kSharedBytes[Below(std::size(kSharedBytes))], 'k') + std::to_string(Below(3000));
  }

  void EraseSome(CountedTree& tree, uint64_t most) {
    if (model_.empty()) return;
    const uint64_t count = 1 + Below(std::min<uint64_t>(most, model_.size()));
    const uint64_t first = RankBelow(model_.size() - count + 1);
    tree.EraseRange(first, count);
    model_.erase(model_.begin() + first, model_.begin() + first + count);
  }

  void ReplaceOne(CountedTree& tree) {
    if (model_.empty()) return;
    const uint64_t rank = RankBelow(model_.size());
    model_[rank].value = RandomValue();
    tree.ReplaceAt(rank, model_[rank].value);
  }

  void ExpectSameAsModel(const CountedTree& tree) {
    ASSERT_EQ(tree.size(), model_.size());
    CountedTree::Cursor forwards = tree.At(0);
    CountedTree::Cursor backwards = tree.At(tree.size() - 1);
    for (size_t i = 0; i < model_.size(); ++i, forwards.Next(), backwards.Previous()) {
      ASSERT_EQ(forwards.key(), model_[i].key);
      ASSERT_EQ(forwards.value(), model_[i].value);
      ASSERT_EQ(backwards.value(), model_[model_.size() - 1 - i].value);
    }
    EXPECT_FALSE(forwards.valid() || backwards.valid());
  }

  // Grows the tree with `edit`, and shrinks it to nothing, twice.
  template <typename Edit>
  void GrowAndShrink(Edit edit) {
    for (int round = 0; round < 60 && !HasFailure(); ++round) {
      const bool growing = round % 30 < 20;
      WithTree([&](CountedTree& tree) {
        for (int i = 0; i < 400; ++i) {
          if (Below(10) == 0) ReplaceOne(tree);
          else if (Below(8) == 0) EraseSome(tree, growing ? 3 : 30);
          else edit(tree);
        }
        while (round % 30 == 29 && !model_.empty()) EraseSome(tree, 200);
        ExpectSameAsModel(tree);
      });
      if (round == 15) Reopen();
    }
    EXPECT_EQ(RowsIn(RowsOf(Family::kListItems)), 0);
  }

  std::mt19937_64 random_{7};
  std::deque<ModelElement> model_;
};

TEST_F(CountedTreeTest, PositionsFollowAModel) {
  GrowAndShrink([&](CountedTree& tree) {
    const uint64_t rank = RankBelow(model_.size() + 1);
    tree.InsertAt(rank, model_.insert(model_.begin() + rank, {"", RandomValue()})->value);
  });
}

TEST_F(CountedTreeTest, KeysFollowAModel) {
  GrowAndShrink([&](CountedTree& tree) {
    const ModelElement element{RandomKey(), RandomValue()};
    const auto place = std::ranges::lower_bound(model_, element.key, {}, &ModelElement::key);
    const auto rank = static_cast<uint64_t>(place - model_.begin());
    const bool present = place != model_.end() && place->key == element.key;
    ASSERT_EQ(tree.CountBelow(element.key), rank);
    ASSERT_EQ(tree.Find(element.key).valid(), present);
    const CountedTree::Cursor bound = tree.LowerBound(element.key);
    ASSERT_EQ(bound.valid() ? bound.key() : "none", place != model_.end() ? place->key : "none");
    if (Below(4) == 0) {
      ASSERT_EQ(tree.Erase(element.key), present);
      if (present) model_.erase(place);
    } else {
      ASSERT_EQ(tree.Put(element.key, element.value), !present);
      if (present) *place = element;
      else model_.insert(place, element);
    }
  });
}

TEST_F(CountedTreeTest, OneThatWasBuiltWholeIsLikeAnyOther) {
  for (const size_t size : {0, 1, 12, 300, 5000}) {
    std::map<std::string, std::string> elements;
    while (elements.size() < size) elements.emplace(RandomKey(), RandomValue());
    for (const auto& [key, value] : elements) model_.push_back({key, value});
    Transact([&](Transaction& txn) {
      CountedTreeBuilder builder(txn, {Family::kListItems});
      for (const auto& [key, value] : model_) builder.Append(key, value);
      const CountedTree tree = builder.Finish();
      Key(txn, 0, "tree").Store({.type = ValueType::kList, .object = tree.object(), .payload = tree.Root()});
    });
    WithTree([&](CountedTree& tree) {
      ExpectSameAsModel(tree);
      for (size_t rank = 0; rank < size; ++rank) ASSERT_EQ(tree.Find(model_[rank].key).rank(), rank);
      while (!model_.empty()) EraseSome(tree, 20);
    });
    EXPECT_EQ(RowsIn(RowsOf(Family::kListItems)), 0);
  }
}

TEST_F(CountedTreeTest, AppendingFillsPagesAndLeavesTheBranchesAlone) {
  WithTree([](CountedTree& tree) {
    for (int i = 0; i < 10'005; ++i) tree.InsertAt(tree.size(), std::string(100, 'v'));
  });
  EXPECT_LT(RowsIn(RowsOf(Family::kListItems)), 1015);  // Ten to a leaf.

  const auto rows = [&] {
    ApplyAll();
    std::vector<std::string> values;
    for (DiskCursor row = store_->engine().disk.Scan(RowsOf(Family::kListItems)); row.valid(); row.Next()) {
      values.emplace_back(row.value());
    }
    return values;
  };
  const std::vector<std::string> before = rows();
  WithTree([](CountedTree& tree) {
    tree.InsertAt(tree.size(), "pushed");
    tree.EraseRange(0, 1);
  });
  const std::vector<std::string> after = rows();
  ASSERT_EQ(after.size(), before.size());
  int changed = 0;
  for (size_t i = 0; i < after.size(); ++i) changed += after[i] != before[i];
  EXPECT_EQ(changed, 2);
}

TEST_F(CountedTreeTest, TreesThatShareAnObjectKeepApart) {
  Transact([](Transaction& txn) {
    const ObjectId object = txn.NewObject();
    CountedTree first(txn, {Family::kStreamEntries, object, 0}, {});
    CountedTree second(txn, {Family::kStreamEntries, object, 300}, {});
    for (int i = 0; i < 500; ++i) {
      first.Put(std::to_string(i), "first");
      second.Put(std::to_string(i), "second");
    }
    second.EraseRange(0, 400);
    EXPECT_EQ(first.Find("123").value(), "first");
    EXPECT_EQ(second.Find("99").value(), "second");
  });
}

TEST_F(CountedTreeTest, StoresTheBytesOfTheWorkedExample) {
  Transact([](Transaction& txn) {
    CountedTree tree(txn, {Family::kListItems}, {});
    for (const char* key : {"ant", "bee", "cat", "dog", "eel", "fox"}) tree.Put(key, std::string(200, '.'));
    EXPECT_EQ(tree.Root(), "\x01\x06\x02\x00\x02"s + "\x00\x02\x04\x01"s + "\x02\x65\x02\x01\x02"s);
    const Row leaf = txn.Get(PageRowKey(Family::kListItems, tree.object(), 0, 2));
    EXPECT_EQ(leaf.value().substr(0, 7), "\x06\x65\x65\x6c\xc8\x01.");
  });
}

}  // namespace
}  // namespace scoria
