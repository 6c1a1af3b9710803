#include "storage/values/type_table.h"

#include <array>
#include <cassert>

#include "base/numbers.h"
#include "storage/types/list.h"
#include "storage/values/check_types.h"
#include "storage/values/filters.h"
#include "storage/values/json.h"
#include "storage/values/load.h"

namespace scoria {
namespace {

constexpr size_t kMaxEmbeddedBytes = 41;  // Of the key and the value together.

bool IsSmall(const Key& key) { return key.metadata().backing != Backing::kRows; }

std::string_view StringEncoding(const Key& key) {
  const Metadata& metadata = key.metadata();
  if (metadata.backing != Backing::kInline) return "raw";
  if (ParseInt64(metadata.payload)) return "int";
  return key.name().size() + metadata.size <= kMaxEmbeddedBytes ? "embstr" : "raw";
}

std::string_view ListEncoding(const Key& key) { return List(key).FitsInListpack() ? "listpack" : "quicklist"; }

std::string_view SetEncoding(const Key& key) {
  if (key.metadata().backing == Backing::kInlineIntegers) return "intset";
  return IsSmall(key) ? "listpack" : "hashtable";
}

std::string_view SortedSetEncoding(const Key& key) { return IsSmall(key) ? "listpack" : "skiplist"; }

std::string_view HashEncoding(const Key& key) {
  if (key.metadata().backing == Backing::kInlineExpiring) return "listpackex";
  if (key.metadata().backing == Backing::kInlineTable) return "hashtable";
  return IsSmall(key) ? "listpack" : "hashtable";
}

std::string_view StreamEncoding(const Key& /*key*/) { return "stream"; }
std::string_view ModuleEncoding(const Key& /*key*/) { return "raw"; }

template <rdb::Type kType, uint64_t kVersion = rdb::kOldestVersionWritten>
std::optional<rdb::Form> Always(Key& /*key*/) {
  return rdb::Form{kType, kVersion};
}

constexpr auto kAsModule = Always<rdb::Type::kModule, rdb::kFirstVersionWithModules>;

using enum Family;

// clang-format off
const std::array<TypeRow, kValueTypes> kRows = {{
    {.type = ValueType::kString, .name = "string", .families = {kStringChunks, kHllRegisters}, .may_be_empty = true,
     .encoding = StringEncoding, .check = CheckString,
     .choose_form = Always<rdb::Type::kString>, .dump = rdb::DumpString, .load = rdb::LoadString},
    {.type = ValueType::kList, .name = "list", .families = {kListItems},
     .encoding = ListEncoding, .check = CheckList,
     .choose_form = Always<rdb::Type::kList>, .dump = rdb::DumpList, .load = rdb::LoadList},
    {.type = ValueType::kSet, .name = "set", .families = {kSetMembers},
     .encoding = SetEncoding, .check = CheckSet,
     .choose_form = Always<rdb::Type::kSet>, .dump = rdb::DumpSet, .load = rdb::LoadSet},
    {.type = ValueType::kSortedSet, .name = "zset", .families = {kZsetMembers, kZsetScores},
     .encoding = SortedSetEncoding, .check = CheckSortedSet,
     .choose_form = Always<rdb::Type::kSortedSetOfText>, .dump = rdb::DumpSortedSet, .load = rdb::LoadSortedSet},
    {.type = ValueType::kHash, .name = "hash", .families = {kHashFields, kHashDeadlines},
     .encoding = HashEncoding, .check = CheckHash,
     .choose_form = rdb::FormOfHash, .dump = rdb::DumpHash, .load = rdb::LoadHash},
    {.type = ValueType::kStream, .name = "stream", .families = {kStreamEntries}, .may_be_empty = true,
     .encoding = StreamEncoding, .check = CheckStream,
     .choose_form = rdb::FormOfStream, .dump = rdb::DumpStream, .load = rdb::LoadStream},
    {.type = ValueType::kBloomFilter, .name = "MBbloom--", .families = {kBloomBlocks}, .may_be_empty = true,
     .encoding = ModuleEncoding, .check = CheckBloomFilter,
     .choose_form = kAsModule, .dump = rdb::DumpFilter, .load = rdb::LoadModuleValue},
    {.type = ValueType::kCuckooFilter, .name = "MBbloomCF", .families = {kCuckooBuckets}, .may_be_empty = true,
     .encoding = ModuleEncoding, .check = CheckCuckooFilter,
     .choose_form = kAsModule, .dump = rdb::DumpFilter, .load = rdb::LoadModuleValue},
    {.type = ValueType::kJson, .name = rdb::kJsonModuleName, .families = {kStringChunks},
     .encoding = ModuleEncoding, .check = CheckJson,
     .choose_form = kAsModule, .dump = rdb::DumpJson, .load = rdb::LoadModuleValue},
}};
// clang-format on

}  // namespace

const TypeRow& RowOf(ValueType type) {
  const TypeRow& row = kRows[static_cast<size_t>(type)];
  assert(row.type == type);
  return row;
}

}  // namespace scoria
