#include "server/commands/json/replies.h"

#include <algorithm>

#include "server/spec/command_error.h"

namespace scoria::json {
namespace {

// Adds white space to compact JSON, which may come in pieces.
class Indenter {
 public:
  using Sink = absl::FunctionRef<void(std::string_view bytes, int times)>;

  Indenter(const Layout& layout, Sink sink) : layout_(layout), sink_(sink) {}

  void Add(std::string_view json) {
    while (!json.empty()) {
      const size_t length = quoting_ == ScanState::Quoting::kOutside ? AddToken(json) : AddRestOfString(json);
      json.remove_prefix(length);
    }
  }

 private:
  size_t AddRestOfString(std::string_view json) {
    const size_t length = ScanString(json, 0, quoting_);
    sink_(json.substr(0, length), 1);
    return length;
  }

  size_t AddToken(std::string_view json) {
    const char first = json.front();
    const bool closes = first == ']' || first == '}';
    depth_ -= closes;
    if (closes != just_opened_) StartLine();  // An empty array or object stays on one line.
    const size_t length = std::clamp<size_t>(json.find_first_of("\"[]{},:"), 1, json.size());
    sink_(json.substr(0, length), 1);
    just_opened_ = first == '[' || first == '{';
    depth_ += just_opened_;
    if (first == ',') StartLine();
    if (first == ':') sink_(layout_.space, 1);
    if (first == '"') quoting_ = ScanState::Quoting::kInString;
    return length;
  }

  void StartLine() {
    sink_(layout_.newline, 1);
    if (!layout_.indent.empty()) sink_(layout_.indent, depth_);
  }

  const Layout& layout_;
  const Sink sink_;
  ScanState::Quoting quoting_ = ScanState::Quoting::kOutside;
  int depth_ = 0;
  bool just_opened_ = false;
};

template <typename ReplyWithChild>
void ReplyWithChildren(Reply& reply, const Node& parent, ReplyWithChild reply_with) {
  for (auto child = parent.Child(0); child; child = child->Next()) {
    if (child->is_member()) reply.Bulk(child->UnquotedName());
    reply_with(*child);
  }
}

}  // namespace

void Composition::AddArrayOf(const Nodes& nodes) {
  parts_.reserve(parts_.size() + 2 * nodes.size() + 2);
  Add("[");
  for (const Node& node : nodes) {
    if (&node != nodes.data()) Add(",");
    Add(node);
  }
  Add("]");
}

void Composition::Read(absl::FunctionRef<void(std::string_view)> visit) const {
  for (const auto& part : parts_) {
    if (const Span* const span = std::get_if<Span>(&part)) text_.Read(*span, visit);
    else visit(std::get<std::string_view>(part));
  }
}

void Composition::Send(Reply& reply, const Layout& layout) const {
  uint64_t size = 0;
  for (const auto& part : parts_) size += std::visit([](const auto& bytes) { return bytes.size(); }, part);
  if (layout.is_compact()) {
    char* out = reply.BlankBulk(size).data();
    return Read([&](std::string_view piece) { out += piece.copy(out, piece.size()); });
  }

  text_.meter().Spend(8 * size);
  const auto indent_into = [&](Indenter::Sink sink) {
    Indenter indenter(layout, sink);
    Read([&](std::string_view piece) { indenter.Add(piece); });
  };
  size = 0;
  indent_into(
      [&](std::string_view bytes, int times) { size = std::min(size + bytes.size() * times, uint64_t{1} << 62); });
  char* out = reply.BlankBulk(size).data();
  indent_into([&](std::string_view bytes, int times) {
    while (times-- > 0) out += bytes.copy(out, bytes.size());
  });
}

Expansion ParseExpansion(std::string_view word, std::string_view as_text) {
  if (word == as_text) return Expansion::kNone;
  if (word == "EXPAND1") return Expansion::kScalars;
  if (word == "EXPAND") return Expansion::kAll;
  throw Error("wrong reply format");
}

void RequireResp3ForFormat(const Reply& reply) {
  if (!reply.resp3()) throw Error("FORMAT argument is not supported on RESP2");
}

void ReplyWithNumber(Reply& reply, Number number) {
  const int64_t* const integer = std::get_if<int64_t>(&number);
  integer != nullptr ? reply.Integer(*integer) : reply.Double(AsDouble(number));
}

void ReplyWithValue(Reply& reply, const Node& node, Expansion expansion, const Layout& layout) {
  const Kind kind = node.kind();
  if (expansion == Expansion::kNone || (expansion == Expansion::kScalars && kind >= Kind::kString)) {
    Composition text(node.text());
    text.Add(node);
    return text.Send(reply, layout);
  }
  switch (kind) {
    case Kind::kNull: return reply.Null();
    case Kind::kBoolean: return reply.Boolean(node.AsBoolean());
    case Kind::kNumber: return ReplyWithNumber(reply, node.AsNumber());
    case Kind::kString: return reply.Bulk(node.AsString());
    case Kind::kArray: reply.Array(node.size()); break;
    case Kind::kObject: reply.Map(node.size());
  }
  ReplyWithChildren(reply, node, [&](const Node& child) { ReplyWithValue(reply, child, expansion); });
}

void ReplyWithBrackets(Reply& reply, const Node& node) {
  if (node.kind() == Kind::kBoolean) return reply.Status(node.Json());
  if (!node.is_container()) return ReplyWithValue(reply, node, Expansion::kAll);
  const bool is_object = node.kind() == Kind::kObject;
  reply.Array(1 + node.size() * (is_object ? 2 : 1));
  reply.Status(is_object ? "{" : "[");
  ReplyWithChildren(reply, node, [&](const Node& child) { ReplyWithBrackets(reply, child); });
}

}  // namespace scoria::json
