#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace scoria {

// One argument of a command, as COMMAND DOCS describes it.
struct SyntaxNode {
  enum class Kind { kToken, kValue, kBlock, kOneOf };

  Kind kind;
  std::string name;
  std::string token;  // The word that comes before it, or that it is.
  bool optional = false;
  bool multiple = false;
  std::vector<SyntaxNode> children;
};

// Reads the `syntax` of a command's row.
std::vector<SyntaxNode> ParseSyntax(std::string_view syntax);

}  // namespace scoria
