#include "storage/values/json.h"

#include <fmt/core.h>

#include "encoding/json/cbor.h"
#include "encoding/rdb/module.h"
#include "storage/types/json/document.h"

namespace scoria::rdb {
namespace {

constexpr uint64_t kJsonAsText = ModuleId(kJsonModuleName, 3);
constexpr uint64_t kJsonAsCbor = ModuleId(kJsonModuleName, 4);

}  // namespace

void DumpJson(const Key& key, Type /*type*/, Output& out) {
  json::Meter meter(key.txn());
  json::Text text(meter, key.metadata());
  out.Length(kJsonAsText);
  out.Length(kModuleString);
  out.Length(text.size());
  text.Read({0, text.size()}, [&](std::string_view piece) { out.Bytes(piece); });
  out.Length(kModuleEnd);
}

Key LoadJson(Transaction& txn, Input& in, uint64_t module) try {
  if (module != kJsonAsText && module != kJsonAsCbor) {
    throw CorruptData(fmt::format("Scoria reads encodings 3 and 4 of the module type {}, but not {}", kJsonModuleName,
                                  module - ModuleId(kJsonModuleName, 0)));
  }
  json::Meter meter(txn);
  std::string saved = ReadModuleString(in);
  Require(in.Length() == kModuleEnd, "a JSON document has more after it");
  if (module == kJsonAsCbor) {
    txn.Charge(saved.size() / 8);
    saved = json::FromCbor(saved, txn.limits().memory.one_value());
  }
  json::Document document(meter, Key::Scratch(txn));
  document.Assign(meter.Parse(saved).text);
  return document.key();
} catch (const json::Invalid& error) {
  throw CorruptData(fmt::format("a JSON document is damaged: {}", error.what()));
}

}  // namespace scoria::rdb
