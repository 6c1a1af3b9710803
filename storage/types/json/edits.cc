#include "storage/types/json/edits.h"

#include <algorithm>
#include <numeric>

namespace scoria::json {
namespace {

// Adds and removes the members of one object, in time that is linear however many there are. It works out where each
// member ends up, and then rewrites only the places that have changed.
class MemberEditor {
 public:
  // It may be asked only about the names in `concerned`.
  MemberEditor(const Node& object, const NodesByName& concerned)
      : text_(object.text()),
        end_(object.end()),
        spans_(meter()),
        ids_(meter()),
        added_(meter()),
        order_(meter()),
        places_(meter()) {
    for (auto member = object.Child(0); member; member = member->Next()) {
      if (std::pmr::string name = member->Name(); concerned.contains(name))
        ids_.emplace(std::move(name), spans_.size());
      if (!spans_.empty()) spans_.back().end = member->name_begin() - 1;
      spans_.push_back({member->name_begin(), end_ - 1});
    }
    order_.resize(spans_.size());
    std::iota(order_.begin(), order_.end(), 0);
    places_ = order_;
  }

  bool Had(const std::pmr::string& name) const { return ids_.contains(name); }

  // One that it had.
  void Remove(const std::pmr::string& name) {
    const size_t place = places_[ids_.at(name)];
    order_[place] = order_.back();
    places_[order_[place]] = place;
    order_.pop_back();
  }

  void Add(std::string_view name, std::string_view value) {
    added_.emplace_back(name).append(":").append(value);
    order_.push_back(places_.size());
    places_.push_back(order_.size() - 1);
  }

  void Apply() {
    const size_t common = std::min(order_.size(), spans_.size());
    std::pmr::vector<std::pair<Span, Text::Excerpt>> moves(meter());
    for (size_t place = 0; place < common; ++place) {
      if (order_[place] != place) moves.emplace_back(spans_[place], TextOf(order_[place]));
    }
    // A member only ever moves towards the front, so any that is past the old end is new.
    std::pmr::string appended(meter());
    for (size_t place = common; place < order_.size(); ++place) {
      appended.append(place > 0 ? "," : "").append(added_[order_[place] - spans_.size()]);
    }
    const uint64_t kept_end = common > 0 ? spans_[common - 1].end : spans_.empty() ? end_ - 1 : spans_.front().begin;
    if (order_.size() != spans_.size()) text_.Replace({kept_end, end_ - 1}, appended);
    for (; !moves.empty(); moves.pop_back()) text_.Replace(moves.back().first, std::move(moves.back().second));
  }

 private:
  Meter* meter() const { return &text_.meter(); }
  Text::Excerpt TextOf(size_t id) {
    return id < spans_.size() ? text_.Take(spans_[id]) : Text::Excerpt{.head = std::move(added_[id - spans_.size()])};
  }

  // A member's id is its place at first. New ones have the ids after those.
  Text& text_;
  const uint64_t end_;
  std::pmr::vector<Span> spans_;
  std::pmr::map<std::pmr::string, size_t> ids_;
  std::pmr::vector<std::pmr::string> added_;
  std::pmr::vector<size_t> order_;   // The id at each place.
  std::pmr::vector<size_t> places_;  // The place of each id.
};

// Removes elements that are side by side, and one of the commas around them.
void RemoveWithComma(Text& text, Span span) {
  if (text.At(span.end) == ',') ++span.end;
  else if (text.At(span.begin - 1) == ',') --span.begin;
  text.Replace(span, "");
}

void RemoveMembers(const Node& object, const NodesByName& members) {
  MemberEditor editor(object, members);
  for (const auto& [name, member] : members) editor.Remove(name);
  editor.Apply();
}

// What a patch makes of anything but an object: itself, less its null members.
void AppendWithoutNulls(const Node& patch, std::pmr::string& out) {
  if (patch.kind() != Kind::kObject)
    return patch.text().Read(patch.span(), [&](std::string_view piece) { out += piece; });
  out += '{';
  for (auto member = patch.Child(0); member; member = member->Next()) {
    if (member->kind() == Kind::kNull) continue;
    if (out.back() != '{') out += ',';
    out.append(member->Name()).append(":");
    AppendWithoutNulls(*member, out);
  }
  out += '}';
}

std::pmr::string WithoutNulls(const Node& patch) {
  std::pmr::string value(&patch.meter());
  AppendWithoutNulls(patch, value);
  return value;
}

// Merges the members that both have, unless the patch removes them. Returns true if the patch has no others.
bool MergeSharedMembers(const Node& target, const NodesByName& patches) {
  std::pmr::vector<std::pair<Node, Node>> shared(&target.meter());
  for (auto member = target.Child(0); member && shared.size() < patches.size(); member = member->Next()) {
    const auto found = patches.find(member->Name());
    if (found != patches.end() && found->second.kind() != Kind::kNull) shared.emplace_back(*member, found->second);
  }
  for (size_t i = shared.size(); i-- > 0;) Merge(shared[i].first, shared[i].second);
  return shared.size() == patches.size();
}

}  // namespace

Nodes Outermost(Nodes nodes) {
  if (nodes.size() < 2) return nodes;
  std::ranges::sort(nodes, {}, &Node::begin);
  uint64_t covered = 0;
  size_t kept = 0;
  for (const Node& node : nodes) {
    if (node.begin() < covered) continue;
    covered = node.end();
    nodes[kept++] = node;
  }
  nodes.erase(nodes.begin() + kept, nodes.end());
  std::ranges::reverse(nodes);
  return nodes;
}

void Replace(const Node& node, std::string_view value) { node.text().Replace(node.span(), value); }

void AppendToString(const Node& string, std::string_view quoted) {
  const uint64_t quote = string.end() - 1;
  string.text().Replace({quote, quote}, quoted.substr(1, quoted.size() - 2));
}

void AddMember(const Node& object, std::string_view name, std::string_view value) {
  std::pmr::string member(object.empty() ? "" : ",", &object.meter());
  const uint64_t brace = object.end() - 1;
  object.text().Replace({brace, brace}, member.append(name).append(":").append(value));
}

void InsertElements(const Node& array, uint64_t index, std::string_view values) {
  const std::optional<Node> next = array.Child(index);
  std::pmr::string inserted(next || array.empty() ? "" : ",", &array.meter());
  const uint64_t offset = next ? next->begin() : array.end() - 1;
  array.text().Replace({offset, offset}, inserted.append(values).append(next ? "," : ""));
}

void RemoveElements(const Node& array, uint64_t first, uint64_t count) {
  if (count == 0) return;
  const Node element = array.Child(first).value();
  RemoveWithComma(array.text(), {element.begin(), array.text().Skip(element.begin(), element.depth(), count).offset});
}

void Remove(const Nodes& nodes) {
  if (nodes.empty()) return;
  // Members move when one is removed. So an object's go together, by name, once all that is within it has been done.
  struct Removal {
    Node at;  // An element, or the object that has these members.
    NodesByName members;
  };
  Meter& meter = nodes.front().meter();
  std::pmr::map<uint64_t, Removal, std::greater<>> removals(&meter);
  for (const Node& node : nodes) {
    const Node at = node.is_member() ? node.Parent() : node;
    Removal& removal = removals.try_emplace(at.begin(), Removal{at, NodesByName(&meter)}).first->second;
    if (node.is_member()) removal.members.emplace(node.Name(), node);
  }
  for (const auto& [begin, removal] : removals) {
    if (removal.members.empty()) RemoveWithComma(removal.at.text(), removal.at.span());
    else RemoveMembers(removal.at, removal.members);
  }
}

void Merge(const Node& target, const Node& patch) {
  if (patch.kind() != Kind::kObject || target.kind() != Kind::kObject) return Replace(target, WithoutNulls(patch));
  const NodesByName patches = patch.MembersByName();
  if (MergeSharedMembers(target, patches)) return;
  MemberEditor members(target, patches);
  for (auto member = patch.Child(0); member; member = member->Next()) {
    const std::pmr::string name = member->Name();
    const bool removes = member->kind() == Kind::kNull;
    if (removes && members.Had(name)) members.Remove(name);
    if (!removes && !members.Had(name)) members.Add(name, WithoutNulls(*member));
  }
  members.Apply();
}

}  // namespace scoria::json
