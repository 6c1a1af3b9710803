#include "storage/values/check_value.h"

#include <absl/container/flat_hash_set.h>

#include "encoding/packed_members.h"
#include "storage/values/type_table.h"

namespace scoria {

void ValueChecker::Run() {
  const TypeRow& type = RowOf(metadata.type);
  Verify(has_rows() == (metadata.object != 0), "its backing and its object disagree");
  Verify(metadata.size > 0 || type.may_be_empty, "it is an empty collection");
  type.check(*this);
  if (has_rows()) CheckForStrayRows();
}

void ValueChecker::CheckForStrayRows() {
  for (const Family family : kFamilies) {
    if (!HoldsObjects(family)) continue;
    uint64_t rows = 0;
    for (DiskCursor row = Rows(family); row.valid(); row.Next()) ++rows;
    VerifyCount(fmt::format("rows in {}", kFamilyNames[static_cast<size_t>(family)]), rows, used_rows(family));
  }
}

uint64_t ValueChecker::WalkTree(Family family, uint64_t tree, std::string_view root, ElementVisitor visit) {
  const TreeTotals totals = CheckTree(disk, {family, metadata.object, tree}, root, visit);
  used_rows(family) += totals.rows;
  return totals.elements;
}

Fingerprint ValueChecker::FingerprintOfTree(Family family, uint64_t tree, std::string_view root) {
  Fingerprint elements;
  WalkTree(family, tree, root, [&](std::string_view key, std::string_view value) { elements.Add(key, value); });
  return elements;
}

void ValueChecker::WalkMembers(Family family, ElementVisitor visit) {
  VerifyCount("members", has_rows() ? WalkMemberRows(family, visit) : WalkPackedMembers(visit), metadata.size);
}

uint64_t ValueChecker::WalkMemberRows(Family family, ElementVisitor visit) {
  for (DiskCursor row = Rows(family); row.valid(); row.Next(), ++used_rows(family)) {
    const auto [hash, member] = DecodeMemberRowKey(row.key());
    Verify(hash == HashBytes(member, member_hash_seed_), "a member is filed under the wrong hash");
    visit(member, row.value());
  }
  return used_rows(family);
}

uint64_t ValueChecker::WalkPackedMembers(ElementVisitor visit) const {
  absl::flat_hash_set<std::string_view> members;
  for (ByteReader reader(metadata.payload); !reader.empty();) {
    const auto [member, value] = ReadPackedMember(reader);
    Verify(members.insert(member).second, "a member is there twice");
    visit(member, value);
  }
  return members.size();
}

void ValueChecker::WalkLayer(Family family, uint64_t layer, uint64_t rows, uint64_t row_bytes,
                             absl::FunctionRef<void(std::string_view)> visit) {
  const RowRange range = {PageRowKey(family, metadata.object, layer, 0),
                          PageRowKey(family, metadata.object, layer, rows)};
  for (DiskCursor row = disk.Scan(range); row.valid(); row.Next(), ++used_rows(family)) {
    VerifyCount("bytes in a row", row.value().size(), row_bytes);
    visit(row.value());
  }
}

}  // namespace scoria
