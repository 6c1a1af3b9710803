#include "server/scripting/functions.h"

#include <set>

#include "server/scripting/shebang.h"

namespace scoria {

const Functions::Libraries& Functions::Open(Transaction& txn) {
  txn.RequireGate();
  Row row = txn.Get(SystemRowKey(SystemTag::kLibraries));
  if (row_ && row_->value().data() == row.value().data()) return libraries_;

  Libraries libraries;
  for (const std::string& source : LibrariesRow::Decode(row.value()).sources) {
    const std::string name = ParseLibraryName(source);
    const auto loaded = libraries_.find(name);
    const bool unchanged = loaded != libraries_.end() && loaded->second->source() == source;
    libraries[name] = unchanged ? loaded->second : std::make_shared<Library>(source, txn.limits().memory.one_script());
  }
  Adopt(std::move(row), std::move(libraries));
  return libraries_;
}

void Functions::Replace(Transaction& txn, Libraries libraries) {
  txn.RequireGate();
  LibrariesRow stored;
  std::set<std::string_view> names;
  for (const auto& [library_name, library] : libraries) {
    stored.sources.push_back(library->source());
    for (const auto& [name, function] : library->functions()) {
      if (!names.insert(name).second) throw Error("Function {} already exists", function.name);
    }
  }
  Row row(SystemRowKey(SystemTag::kLibraries), stored.Encode());
  if (const size_t limit = txn.limits().memory.script_sources(); row.value().size() > limit) {
    throw Error("libraries would take more than the {} bytes that maxmemory allows them", limit);
  }
  txn.Put(row);
  Adopt(std::move(row), std::move(libraries));
}

void Functions::Adopt(Row row, Libraries libraries) {
  row_ = std::move(row);
  libraries_ = std::move(libraries);
  size_t functions = 0;
  for (const auto& [name, library] : libraries_) functions += library->functions().size();
  library_count_ = libraries_.size();
  function_count_ = functions;
}

}  // namespace scoria
