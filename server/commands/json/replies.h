// The forms that a JSON value can take in a reply.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "protocol/reply.h"
#include "storage/types/json/node.h"

namespace scoria::json {

// The white space that JSON.GET is asked for.
struct Layout {
  std::string_view indent;
  std::string_view newline;
  std::string_view space;

  bool is_compact() const { return indent.empty() && newline.empty() && space.empty(); }
};

// JSON that is put together from values of one text, and goes straight from its rows into the reply.
class Composition {
 public:
  explicit Composition(Text& text) : text_(text), parts_(&text.meter()) {}

  // The bytes must outlive it.
  void Add(std::string_view json) { parts_.emplace_back(json); }
  void Add(const Node& node) { parts_.emplace_back(node.span()); }
  void AddArrayOf(const Nodes& nodes);

  // As one bulk string.
  void Send(Reply& reply, const Layout& layout = {}) const;

 private:
  void Read(absl::FunctionRef<void(std::string_view)> visit) const;

  Text& text_;
  std::pmr::vector<std::variant<std::string_view, Span>> parts_;
};

// What the option FORMAT chooses, under RESP3.
enum class Expansion {
  kNone,     // JSON text.
  kScalars,  // RESP3's own nulls, booleans and numbers, but JSON text for the rest.
  kAll,
};

// `as_text` is the word for kNone, which differs between commands. Throws CommandError.
Expansion ParseExpansion(std::string_view word, std::string_view as_text);
void RequireResp3ForFormat(const Reply& reply);

void ReplyWithNumber(Reply& reply, Number number);
void ReplyWithValue(Reply& reply, const Node& node, Expansion expansion, const Layout& layout = {});
// The form of JSON.RESP, in which an array or an object is an array that starts with its bracket.
void ReplyWithBrackets(Reply& reply, const Node& node);

}  // namespace scoria::json
