#pragma once

#include <cstdint>
#include <map>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/json/scalars.h"
#include "storage/types/json/text.h"

namespace scoria::json {

enum class Kind : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

class Node;
using Nodes = std::pmr::vector<Node>;
using NodesByName = std::pmr::map<std::pmr::string, Node>;

// A value in a text. It knows only where it starts, so it is cheap to make, and outlasts any edit from there on.
//
// Names are as the text has them, in their quotes.
class Node {
 public:
  // The root.
  explicit Node(Text& text) : text_(&text) {}
  // An element of the root.
  Node(Text& text, uint64_t begin) : text_(&text), name_begin_(begin), begin_(begin), depth_(1) {}

  Text& text() const { return *text_; }
  Meter& meter() const { return text_->meter(); }
  int depth() const { return depth_; }  // How many arrays and objects it is in.
  uint64_t begin() const { return begin_; }
  uint64_t end() const { return depth_ == 0 ? text_->size() : text_->Skip(begin_, depth_, 1).offset; }
  Span span() const { return {begin_, end()}; }

  Kind kind() const;
  bool is_container() const { return kind() >= Kind::kArray; }
  std::pmr::string Json() const { return text_->Copy(span()); }
  // Each is for a node of that kind.
  bool AsBoolean() const { return text_->At(begin_) == 't'; }
  Number AsNumber() const { return ReadNumber(Json()); }
  std::pmr::string AsString() const;

  // ---- Of an array or an object ----

  bool empty() const;
  uint64_t size() const;
  std::optional<Node> Child(uint64_t index) const;
  // Takes time for each member before that one.
  std::optional<Node> Member(std::string_view name) const;
  NodesByName MembersByName() const;

  // ---- Of a child ----

  // Knows nothing of its own parent, or its name.
  Node Parent() const;
  std::optional<Node> Next(uint64_t distance = 1) const;
  bool is_member() const { return name_begin_ != begin_; }
  bool is_element() const { return depth_ > 0 && !is_member(); }
  uint64_t name_begin() const { return name_begin_; }
  std::pmr::string Name() const { return text_->Copy({name_begin_, begin_ - 1}); }
  std::pmr::string UnquotedName() const;

 private:
  Node ChildAt(uint64_t offset, bool has_name) const;

  Text* text_;
  uint64_t parent_begin_ = 0;
  uint64_t name_begin_ = 0;
  uint64_t begin_ = 0;
  int depth_ = 0;
};

enum class Numbers { kByValue, kByValueAndType };  // Whether 1 equals 1.0.

// The order of an object's members does not count.
bool Equal(const Node& a, const Node& b, Numbers numbers);
// Only scalars of one kind have an order.
std::partial_ordering Compare(const Node& a, const Node& b);

}  // namespace scoria::json
