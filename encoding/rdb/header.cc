#include "encoding/rdb/header.h"

#include <fmt/core.h>

#include "base/numbers.h"
#include "encoding/rdb/format.h"
#include "encoding/rdb/module.h"

namespace scoria::rdb {
namespace {

constexpr size_t kHeaderBytes = 9;
constexpr std::string_view kRedisMark = "REDIS";
constexpr std::string_view kValkeyMark = "VALKEY";

bool IsEmptyField(Input& in, uint64_t tag) {
  switch (tag) {
    case kModuleSigned:
    case kModuleUnsigned: return in.Length() == 0;
    case kModuleFloat: return in.Fixed(4) == 0;
    case kModuleDouble: return in.Fixed(8) == 0;
    case kModuleString: return in.String().find_first_not_of('\0') == std::string::npos;
    default: throw CorruptData("a module's record has a field of an unknown kind");
  }
}

}  // namespace

bool StartsLikeFile(std::string_view bytes) { return bytes.starts_with(kRedisMark) || bytes.starts_with(kValkeyMark); }

uint64_t ReadHeader(Input& in) {
  const std::string header = in.Bytes(kHeaderBytes);
  Require(StartsLikeFile(header), "it is not an RDB file");
  const size_t mark_bytes = header.starts_with(kRedisMark) ? kRedisMark.size() : kValkeyMark.size();
  const uint64_t version = ParseUint64(header.substr(mark_bytes)).value_or(0);
  if (version != 0 && IsKnownVersion(version)) return version;
  throw CorruptData(fmt::format("it has version {}, and this release reads 1 to {}, and Valkey's {}", version,
                                kNewestVersion, kVersionOfValkey9));
}

void SkipEmptyModuleRecord(Input& in) {
  const uint64_t module = in.Length();
  ReadModuleUnsigned(in);  // Whether it comes before the keys or after them.
  for (uint64_t tag = in.Length(); tag != kModuleEnd; tag = in.Length()) {
    if (IsEmptyField(in, tag)) continue;
    throw CorruptData(fmt::format("it has data of {}, which Scoria lacks", DescribeModule(module)));
  }
}

}  // namespace scoria::rdb
