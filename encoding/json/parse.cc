#include "encoding/json/parse.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <span>
#include <vector>

#include "encoding/json/chunks.h"
#include "encoding/json/scalars.h"

namespace scoria::json {
namespace {

namespace ondemand = simdjson::ondemand;

// Prints what simdjson reads. That checks a value only when it is asked for, so this asks for every one.
class Rewriter {
 public:
  Rewriter(std::string_view json, std::optional<FloatFormat> array_floats, uint64_t max_bytes)
      : has_escapes_(json.find('\\') != std::string_view::npos), array_floats_(array_floats), max_bytes_(max_bytes) {
    out_.reserve(json.size());
  }

  void Write(ondemand::value value, int depth) {
    switch (value.type()) {
      case ondemand::json_type::object: return WriteObject(value.get_object(), Enter(depth));
      case ondemand::json_type::array: return WriteArray(value.get_array(), Enter(depth));
      case ondemand::json_type::string: return WriteString(value.get_string());
      case ondemand::json_type::number: return AppendNumber(out_, NumberIn(value));
      case ondemand::json_type::boolean: out_ += value.get_bool() ? "true" : "false"; return;
      case ondemand::json_type::null:
        if (!value.is_null()) throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
        out_ += "null";
    }
  }

  Parsed Finish() { return {std::move(out_), max_depth_}; }

 private:
  // Where a member is in the output.
  struct Member {
    size_t begin;
    size_t name_bytes;
    size_t bytes = 0;
  };

  static constexpr size_t kFewMembers = 16;

  static Number NumberIn(ondemand::value& value) {
    const bool is_negative = value.is_negative();
    if (int64_t integer = 0; value.get(integer) == simdjson::SUCCESS) {
      return integer == 0 && is_negative ? Number(-0.0) : Number(integer);
    }
    if (uint64_t large = 0; value.get(large) == simdjson::SUCCESS) return large;
    return value.get_double().value();
  }

  int Enter(int depth) {
    if (depth == kMaxDepth) throw TooDeep();
    max_depth_ = std::max(max_depth_, depth + 1);
    return depth + 1;
  }

  // Numbers can come out four times as long as they went in.
  void EndChild() {
    out_ += ',';
    CheckDocumentSize(out_.size(), max_bytes_);
  }

  // Takes the place of the comma that follows the last child.
  void Close(char bracket) {
    if (out_.back() == ',') out_.back() = bracket;
    else out_ += bracket;
  }

  void WriteString(std::string_view bytes) {
    if (has_escapes_) return AppendString(out_, bytes);
    out_ += '"';
    out_ += bytes;
    out_ += '"';
  }

  void WriteArray(ondemand::array array, int depth) {
    bool rounds = array_floats_.has_value();
    out_ += '[';
    for (ondemand::value element : array) {
      rounds = rounds && element.type() == ondemand::json_type::number;
      if (rounds) {
        const std::optional<double> rounded = array_floats_->Shorten(AsDouble(NumberIn(element)));
        if (!rounded) throw Invalid("value out of range for the type of FPHA");
        AppendNumber(out_, *rounded);
      } else {
        Write(element, depth);
      }
      EndChild();
    }
    Close(']');
  }

  void WriteObject(ondemand::object object, int depth) {
    const size_t first = members_.size();
    out_ += '{';
    for (ondemand::field field : object) {
      const size_t begin = out_.size();
      WriteString(field.unescaped_key());
      const size_t name_bytes = out_.size() - begin;
      out_ += ':';
      Write(field.value(), depth);
      EndChild();
      members_.push_back({begin, name_bytes, out_.size() - begin});
    }
    DropRepeats(std::span(members_).subspan(first));
    members_.resize(first);
    Close('}');
  }

  std::string_view NameOf(const Member& member) const { return {out_.data() + member.begin, member.name_bytes}; }

  bool FewAndDistinct(std::span<const Member> members) const {
    if (members.size() > kFewMembers) return false;
    for (size_t i = 1; i < members.size(); ++i) {
      const auto is_twin = [&](const Member& earlier) { return NameOf(earlier) == NameOf(members[i]); };
      if (std::ranges::any_of(members.first(i), is_twin)) return false;
    }
    return true;
  }

  void DropRepeats(std::span<Member> members) {
    if (FewAndDistinct(members)) return;
    const size_t begin = members.front().begin;
    absl::flat_hash_map<std::string_view, size_t> places(members.size());
    for (const Member& member : members)
      members[places.try_emplace(NameOf(member), places.size()).first->second] = member;
    if (places.size() == members.size()) return;
    std::string kept;
    for (const Member& member : members.first(places.size())) kept.append(out_, member.begin, member.bytes);
    out_.replace(begin, std::string::npos, kept);
  }

  const bool has_escapes_;
  const std::optional<FloatFormat> array_floats_;
  const uint64_t max_bytes_;
  std::string out_;
  std::vector<Member> members_;  // Of each object that is open.
  int max_depth_ = 0;
};

Invalid NotUtf8() { return Invalid("Couldn't parse as UTF-8 string"); }

}  // namespace

Parsed Parse(std::string_view json, std::optional<FloatFormat> array_floats, uint64_t max_bytes) {
  // simdjson needs a copy with room after it anyway. The brackets spare us its second interface, for lone scalars.
  std::string padded;
  padded.reserve(json.size() + 2 + simdjson::SIMDJSON_PADDING);
  padded.append("[").append(json).append("]");

  ondemand::parser parser;
  ondemand::document document;
  const simdjson::error_code error = parser.iterate(padded).get(document);
  if (error == simdjson::UTF8_ERROR) throw NotUtf8();
  if (error != simdjson::SUCCESS) throw Invalid(fmt::format("expected JSON: {}", simdjson::error_message(error)));
  try {
    Rewriter rewriter(json, array_floats, max_bytes);
    int values = 0;
    for (ondemand::value value : document.get_array()) {
      if (++values > 1) break;
      rewriter.Write(value, 0);
    }
    const bool is_at_end = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    if (values != 1 || !is_at_end) throw Invalid("expected one JSON value, and nothing after it");
    return rewriter.Finish();
  } catch (const simdjson::simdjson_error&) {
    const char* near = &padded.back();
    std::ignore = document.current_location().get(near);
    throw Invalid(fmt::format("expected valid JSON near byte {}", std::min<size_t>(near - padded.data(), json.size())));
  }
}

void RequireUtf8(std::string_view bytes) {
  if (!simdjson::validate_utf8(bytes)) throw NotUtf8();
}

}  // namespace scoria::json
