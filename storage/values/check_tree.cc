#include "storage/values/check_tree.h"

#include "storage/rocks/disk.h"
#include "storage/values/check_value.h"

namespace scoria {
namespace {

class TreeWalk {
 public:
  TreeWalk(const Disk& disk, const TreeHome& home, const TreeHeader& header, ElementVisitor visit)
      : disk_(disk), home_(home), header_(header), visit_(visit) {}

  // Returns the number of elements under the page.
  uint64_t Page(std::string_view page, int height, bool at_front, bool at_back) {
    Verify(!page.empty(), "a tree has an empty page");
    uint64_t elements = 0;
    for (PlacedCell cell; cell.end < page.size();) {
      cell = CellAt(page, cell.end);
      if (height == 0) {
        Element(cell);
        ++elements;
        continue;
      }
      if (cell.begin > 0) separator_ = cell.key;
      elements += Subtree(ChildIn(cell), height - 1, at_front && cell.begin == 0, at_back && cell.end == page.size());
    }
    return elements;
  }

  uint64_t rows() const { return rows_; }

 private:
  Row Load(uint64_t number) {
    Verify(number >= 1 && number <= header_.last_number, "a tree uses a number that is yet to be given out");
    Row row = disk_.Get(PageRowKey(home_.family, home_.object, home_.tree, number));
    Verify(row.exists(), "a tree has lost a row");
    ++rows_;
    return row;
  }

  uint64_t Subtree(const Child& child, int height, bool at_front, bool at_back) {
    const uint64_t elements = Page(Load(child.number).value(), height, at_front, at_back);
    VerifyCount("elements under a branch", elements,
                child.count + (at_front ? header_.front_drift : 0) + (at_back ? header_.back_drift : 0));
    return elements;
  }

  void Element(const Cell& cell) {
    if (!cell.is_long) return Visit(cell.key, cell.value);
    const Row row = Load(ByteReader(cell.value).Varint());
    ByteReader reader(row.value());
    const std::string_view key = reader.Sized();
    Verify(key.substr(0, kKeyPrefixBytes) == cell.key, "a long element of a tree does not match its leaf");
    Visit(key, reader.rest());
  }

  void Visit(std::string_view key, std::string_view value) {
    if (home_.family != Family::kListItems) CheckOrder(key);
    visit_(key, value);
  }

  void CheckOrder(std::string_view key) {
    Verify(!previous_ || *previous_ < key, "a tree is out of order");
    if (const std::optional<std::string_view> separator = std::exchange(separator_, {})) {
      // One that was cut short may be a prefix of the keys on both sides.
      const bool shared = separator->size() == kKeyPrefixBytes && previous_->starts_with(*separator);
      Verify((shared || *previous_ < *separator) && *separator <= key, "a tree has a misleading separator");
    }
    previous_ = key;
  }

  const Disk& disk_;
  const TreeHome home_;
  const TreeHeader header_;
  const ElementVisitor visit_;
  uint64_t rows_ = 0;
  std::optional<std::string> previous_;
  std::optional<std::string_view> separator_;  // Between the previous element and the next.
};

}  // namespace

TreeTotals CheckTree(const Disk& disk, const TreeHome& home, std::string_view root, ElementVisitor visit) {
  if (root.empty()) return {};
  ByteReader reader(root);
  const TreeHeader header = ReadTreeHeader(reader);
  TreeWalk walk(disk, home, header, visit);
  VerifyCount("elements in a tree", walk.Page(reader.rest(), header.height, /*at_front=*/true, /*at_back=*/true),
              header.size);
  return {.elements = header.size, .rows = walk.rows()};
}

}  // namespace scoria
