#include "server/spec/syntax.h"

#include "base/text.h"

namespace scoria {
namespace {

using Kind = SyntaxNode::Kind;

bool Accept(std::string_view& text, std::string_view symbol) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  if (!text.starts_with(symbol)) return false;
  text.remove_prefix(symbol.size());
  return true;
}

SyntaxNode Grouped(Kind kind, std::vector<SyntaxNode> nodes) {
  if (nodes.size() == 1) return std::move(nodes.front());
  return {.kind = kind, .name = kind == Kind::kOneOf ? "choice" : "group", .children = std::move(nodes)};
}

// A value takes the token before it as its own.
void AppendWord(std::string_view word, std::vector<SyntaxNode>& nodes) {
  if (word == Uppercase(word))
    return nodes.push_back({.kind = Kind::kToken, .name = Lowercase(word), .token = std::string(word)});
  if (nodes.empty() || nodes.back().kind != Kind::kToken || nodes.back().optional) nodes.emplace_back();
  nodes.back().kind = Kind::kValue;
  nodes.back().name = word;
}

SyntaxNode ParseBracket(std::string_view& text);

// Up to a bar, a closing bracket, a lone "..." or the end.
std::vector<SyntaxNode> ParseSequence(std::string_view& text) {
  std::vector<SyntaxNode> nodes;
  while (true) {
    if (const bool optional = Accept(text, "["); optional || Accept(text, "<")) {
      nodes.push_back(ParseBracket(text));
      nodes.back().optional |= optional;
    } else {
      const std::string_view word = text.substr(0, std::min(text.find_first_of(" []<>|"), text.find("...")));
      if (word.empty()) return nodes;
      text.remove_prefix(word.size());
      AppendWord(word, nodes);
    }
    if (text.starts_with("...")) nodes.back().multiple = Accept(text, "...");
  }
}

SyntaxNode ParseBracket(std::string_view& text) {
  std::vector<SyntaxNode> alternatives;
  do {
    alternatives.push_back(Grouped(Kind::kBlock, ParseSequence(text)));
  } while (Accept(text, "|"));
  SyntaxNode node = Grouped(Kind::kOneOf, std::move(alternatives));
  node.multiple |= Accept(text, "...");
  if (!Accept(text, "]")) Accept(text, ">");
  return node;
}

}  // namespace

std::vector<SyntaxNode> ParseSyntax(std::string_view syntax) { return ParseSequence(syntax); }

}  // namespace scoria
