#include "storage/types/json/select.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <memory>
#include <span>

namespace scoria::json {
namespace {

constexpr uint64_t kStepsPerTest = 64;

// RE2 never backtracks: a search takes at worst the length of the string times that of the compiled pattern.
class Pattern {
 public:
  explicit Pattern(Meter& meter) : meter_(meter) {
    meter.txn().RequireWorker();  // What it costs to compile a pattern is known only afterwards.
    meter.Hold(kMaxBytes);
  }
  Pattern(const Pattern&) = delete;
  ~Pattern() { meter_.Release(kMaxBytes); }

  // A pattern that is malformed or too large matches nothing.
  bool IsFoundIn(std::string_view source, std::string_view string) {
    if (!compiled_ || compiled_->pattern() != source) Compile(source);
    if (!compiled_->ok()) return false;
    meter_.Spend(string.size() * (1 + compiled_->ProgramSize() / 4));
    return RE2::PartialMatch({string.data(), string.size()}, *compiled_);
  }

 private:
  static constexpr int64_t kMaxBytes = 1 << 20;
  static constexpr uint64_t kStepsPerInstruction = 256;

  void Compile(std::string_view source) {
    // RE2's limit leaves out the tree that it parses a pattern into, where `\pL` alone is hundreds of ranges.
    size_t tree_bytes = source.size() * 64;
    for (size_t i = 1; i < source.size(); ++i) {
      if (source[i - 1] == '\\' && (source[i] == 'p' || source[i] == 'P')) tree_bytes += 16 << 10;
    }
    meter_.Spend(4 * tree_bytes);
    meter_.Hold(tree_bytes);
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(kMaxBytes);
    compiled_ = std::make_unique<RE2>(re2::StringPiece(source.data(), source.size()), options);
    meter_.Release(tree_bytes);
    const bool is_too_large = compiled_->error_code() == RE2::ErrorPatternTooLarge;
    meter_.Spend((is_too_large ? kMaxBytes / 16 : std::max(compiled_->ProgramSize(), 0)) * kStepsPerInstruction);
  }

  Meter& meter_;
  std::unique_ptr<RE2> compiled_;
};

// Takes one step at a time, from all the matches so far. Only filters and descents recurse, and both are bounded.
class Selector {
 public:
  Selector(const Node& root, const Path& path) : meter_(root.meter()), root_(root) {
    if (!path.literals.empty()) literals_.emplace(meter_, path.literals);
  }

  Nodes Follow(const Node& start, std::span<const Step> steps) {
    Nodes nodes(1, start, &meter_);
    Nodes next(&meter_);
    for (const Step& step : steps) {
      for (const Node& node : nodes) {
        if (node.is_container()) std::visit([&](const auto& selector) { Choose(selector, node, next); }, step);
      }
      nodes.swap(next);
      next.clear();
      if (nodes.empty()) break;
    }
    return nodes;
  }

 private:
  // A negative index counts from the end, and stops at the first element.
  static uint64_t FromFront(int64_t index, const Node& array) {
    return index >= 0 ? index : std::max<int64_t>(static_cast<int64_t>(array.size()) + index, 0);
  }

  static void Choose(const Names& names, const Node& parent, Nodes& out) {
    if (parent.kind() != Kind::kObject) return;
    for (const std::string& name : names.quoted) {
      if (const std::optional<Node> member = parent.Member(name)) out.push_back(*member);
    }
  }

  static void Choose(const Indexes& indexes, const Node& parent, Nodes& out) {
    if (parent.kind() != Kind::kArray) return;
    for (const int64_t index : indexes.indexes) {
      parent.meter().Spend(kStepsPerTest);
      if (const std::optional<Node> element = parent.Child(FromFront(index, parent))) out.push_back(*element);
    }
  }

  static void Choose(const Slice& slice, const Node& parent, Nodes& out) {
    if (parent.kind() != Kind::kArray) return;
    const uint64_t end = FromFront(slice.end, parent);
    uint64_t index = FromFront(slice.start, parent);
    for (auto element = parent.Child(index); element && index < end; element = element->Next(slice.stride)) {
      out.push_back(*element);
      index += slice.stride;
    }
  }

  static void Choose(Wildcard /*all*/, const Node& parent, Nodes& out) {
    for (auto child = parent.Child(0); child; child = child->Next()) out.push_back(*child);
  }

  // Another step always follows, and no step chooses anything from a scalar.
  static void Choose(Descent descent, const Node& parent, Nodes& out) {
    out.push_back(parent);
    for (auto child = parent.Child(0); child; child = child->Next()) {
      if (child->is_container()) Choose(descent, *child, out);
    }
  }

  void Choose(const Filter& filter, const Node& parent, Nodes& out) {
    for (auto child = parent.Child(0); child; child = child->Next()) {
      if (std::ranges::any_of(filter.any, [&](const Condition& one) { return Holds(one, *child); }))
        out.push_back(*child);
    }
  }

  // `scratch` holds the result, unless that is the same for every child and so is kept.
  const Nodes& ValuesOf(const Term& term, const Node& current, Nodes& scratch) {
    if (term.origin == Term::Origin::kCurrent) return scratch = Follow(current, term.steps);
    if (const auto known = constants_.find(&term); known != constants_.end()) return known->second;
    const Node start = term.origin == Term::Origin::kRoot ? root_ : Node(literals_.value(), term.literal_begin);
    return constants_.emplace(&term, Follow(start, term.steps)).first->second;
  }

  // A comparison holds if it does for any pair of values. `!=` is the opposite of `==`, and so holds if there are none.
  bool Holds(const Condition& condition, const Node& current) {
    using enum Condition::Test;
    const auto holds = [&](const Condition& operand) { return Holds(operand, current); };
    if (condition.test == kAny) return std::ranges::any_of(condition.operands, holds);
    if (condition.test == kAll) return std::ranges::all_of(condition.operands, holds);
    meter_.Spend(kStepsPerTest);
    Nodes scratch[] = {Nodes(&meter_), Nodes(&meter_)};
    const Nodes& left = ValuesOf(condition.terms.front(), current, scratch[0]);
    if (condition.test == kExists) return !left.empty();
    const Nodes& right = ValuesOf(condition.terms.back(), current, scratch[1]);
    const bool some_pair = !right.empty() && std::ranges::any_of(left, [&](const Node& a) {
      return std::ranges::any_of(right, [&](const Node& b) { return Relates(condition, a, b); });
    });
    return some_pair != (condition.test == kNotEqual);
  }

  bool Relates(const Condition& condition, const Node& a, const Node& b) {
    switch (condition.test) {
      using enum Condition::Test;
      case kLess: return std::is_lt(Compare(a, b));
      case kAtMost: return std::is_lteq(Compare(a, b));
      case kGreater: return std::is_gt(Compare(a, b));
      case kAtLeast: return std::is_gteq(Compare(a, b));
      case kMatches:
        return a.kind() == Kind::kString && b.kind() == Kind::kString &&
               patterns_.try_emplace(&condition, meter_).first->second.IsFoundIn(b.AsString(), a.AsString());
      default: return Equal(a, b, Numbers::kByValue);
    }
  }

  Meter& meter_;
  const Node root_;
  std::optional<Text> literals_;
  std::map<const Term*, Nodes> constants_;
  std::map<const Condition*, Pattern> patterns_;
};

}  // namespace

Nodes Select(const Node& root, const Path& path) { return Selector(root, path).Follow(root, path.steps); }

Nodes SelectParents(const Node& root, const Path& path) {
  return Selector(root, path).Follow(root, std::span(path.steps).first(path.steps.size() - 1));
}

}  // namespace scoria::json
