#include "server/topology/node_state.h"

#include <filesystem>

#include "base/random.h"
#include "base/text.h"
#include "base/text_file.h"
#include "server/topology/json.h"

namespace scoria {
namespace {

std::string PathIn(const std::string& directory) { return directory + "/cluster.json"; }

}  // namespace

NodeFile NodeFile::Load(const std::string& directory) {
  const std::string path = PathIn(directory);
  if (!std::filesystem::exists(path)) return {.id = SecureRandomHex(kClusterIdDigits)};
  std::string text;
  ForEachLine(path, [&](std::string_view line) { text += line; });
  return FromJson<NodeFile>(text, Quote(path));
}

void NodeFile::Save(const std::string& directory) const { ReplaceFile(PathIn(directory), ToJson(*this) + '\n'); }

std::string NodeStatus::Encode() const { return ToJson(*this); }
NodeStatus NodeStatus::Decode(std::string_view text) { return FromJson<NodeStatus>(text, "a node's status"); }

}  // namespace scoria
