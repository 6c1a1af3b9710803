#include "storage/types/json/node.h"

namespace scoria::json {
namespace {

constexpr uint64_t kStepsPerNode = 16;
constexpr uint64_t kStepsPerMapEntry = 256;

std::pmr::string Unescaped(std::pmr::string text, Meter& meter) {
  meter.Spend(text.size());
  text.resize(Unquote(text));
  return text;
}

bool EqualElements(const Node& a, const Node& b, Numbers numbers) {
  std::optional<Node> x = a.Child(0);
  std::optional<Node> y = b.Child(0);
  for (; x && y; x = x->Next(), y = y->Next()) {
    if (!Equal(*x, *y, numbers)) return false;
  }
  return !x && !y;
}

bool EqualMembers(const Node& a, const Node& b, Numbers numbers) {
  if (a.size() != b.size()) return false;
  const auto others = b.MembersByName();
  for (auto member = a.Child(0); member; member = member->Next()) {
    const auto other = others.find(member->Name());
    if (other == others.end() || !Equal(*member, other->second, numbers)) return false;
  }
  return true;
}

}  // namespace

Kind Node::kind() const {
  meter().Spend(kStepsPerNode / 4);
  switch (text_->At(begin_)) {
    case '{': return Kind::kObject;
    case '[': return Kind::kArray;
    case '"': return Kind::kString;
    case 't':
    case 'f': return Kind::kBoolean;
    case 'n': return Kind::kNull;
    default: return Kind::kNumber;
  }
}

std::pmr::string Node::AsString() const { return Unescaped(Json(), meter()); }
std::pmr::string Node::UnquotedName() const { return Unescaped(Name(), meter()); }

bool Node::empty() const {
  const char second = text_->At(begin_ + 1);
  return second == ']' || second == '}';
}

uint64_t Node::size() const { return empty() ? 0 : 1 + text_->Skip(begin_ + 1, depth_ + 1, UINT64_MAX).commas; }

Node Node::ChildAt(uint64_t offset, bool has_name) const {
  meter().Spend(kStepsPerNode);
  Node child(*text_);
  child.parent_begin_ = begin_;
  child.name_begin_ = offset;
  child.begin_ = has_name ? text_->EndOfString(offset) + 1 : offset;
  child.depth_ = depth_ + 1;
  return child;
}

std::optional<Node> Node::Child(uint64_t index) const {
  if (empty()) return std::nullopt;
  const Node first = ChildAt(begin_ + 1, kind() == Kind::kObject);
  return index == 0 ? first : first.Next(index);
}

std::optional<Node> Node::Member(std::string_view name) const {
  uint64_t offset = begin_ + 1;
  while (!text_->HasAt(offset, name)) {
    const Text::Stop stop = text_->Skip(offset, depth_ + 1, 1);
    if (stop.commas == 0) return std::nullopt;
    offset = stop.offset + 1;
  }
  return ChildAt(offset, true);
}

NodesByName Node::MembersByName() const {
  NodesByName members(&meter());
  for (auto member = Child(0); member; member = member->Next()) {
    meter().Spend(kStepsPerMapEntry);
    members.emplace(member->Name(), *member);
  }
  return members;
}

Node Node::Parent() const {
  Node parent(*text_, parent_begin_);
  parent.depth_ = depth_ - 1;
  return parent;
}

std::optional<Node> Node::Next(uint64_t distance) const {
  const Text::Stop stop = text_->Skip(begin_, depth_, distance);
  if (stop.commas < distance) return std::nullopt;
  return Parent().ChildAt(stop.offset + 1, is_member());
}

bool Equal(const Node& a, const Node& b, Numbers numbers) {
  const Kind kind = a.kind();
  if (kind != b.kind()) return false;
  if (kind == Kind::kArray) return EqualElements(a, b, numbers);
  if (kind == Kind::kObject) return EqualMembers(a, b, numbers);
  if (kind == Kind::kNumber && numbers == Numbers::kByValueAndType) return a.AsNumber() == b.AsNumber();
  return std::is_eq(Compare(a, b));
}

std::partial_ordering Compare(const Node& a, const Node& b) {
  const Kind kind = a.kind();
  if (kind != b.kind()) return std::partial_ordering::unordered;
  switch (kind) {
    case Kind::kNull: return std::partial_ordering::equivalent;
    case Kind::kBoolean: return a.AsBoolean() <=> b.AsBoolean();
    case Kind::kString: return a.AsString() <=> b.AsString();
    case Kind::kNumber: {
      const Number x = a.AsNumber();
      const Number y = b.AsNumber();
      return x.index() == y.index() ? x <=> y : AsDouble(x) <=> AsDouble(y);
    }
    default: return std::partial_ordering::unordered;
  }
}

}  // namespace scoria::json
