#include "tools/load/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>
#include <span>
#include <sstream>
#include <stdexcept>

#include "base/numbers.h"
#include "protocol/reply.h"

namespace scoria {
namespace {

// Far more than any block or window that a server compresses together.
constexpr uint64_t kNoiseBytes = 64 << 20;
// A prime above any count of keys, so that multiplying by it shuffles them: popular keys are not neighbours.
constexpr uint64_t kScatter = 2'654'435'761;
static_assert(kScatter > Workload::kMaxKeys);
constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

}  // namespace

Workload::Workload(const std::vector<std::string>& templates, uint64_t keys, KeyOrder order)
    : keys_(keys), order_(order), noise_(kNoiseBytes / sizeof(uint64_t)) {
  for (const std::string& text : templates) {
    std::vector<Word>& words = templates_.emplace_back();
    std::istringstream input(text);
    for (std::string word; input >> std::quoted(word);) words.push_back(ParseWord(word));
    if (words.empty()) throw std::invalid_argument("a template is empty");
  }
  std::ranges::generate(noise_, std::ref(random_));
}

Workload::Piece Workload::ParsePlaceholder(std::string_view text) {
  if (text == "{k}") return {Piece::Kind::kKey};
  for (const auto kind : {Piece::Kind::kKey, Piece::Kind::kNumber, Piece::Kind::kBytes, Piece::Kind::kCharacters}) {
    if (!text.starts_with(std::string{'{', static_cast<char>(kind), ':'}) || !text.ends_with('}')) continue;
    const uint64_t size = ParseUint64(text.substr(3, text.size() - 4)).value_or(0);
    if (size > 0 && (kind == Piece::Kind::kNumber || size < kNoiseBytes)) return {kind, size};
  }
  throw std::invalid_argument(fmt::format("bad placeholder '{}'", text));
}

Workload::Word Workload::ParseWord(std::string_view text) {
  Word word;
  while (!text.empty()) {
    const bool is_placeholder = text.front() == '{' && !text.starts_with("{\"");
    const size_t length = is_placeholder ? std::min(text.find('}'), text.size() - 1) + 1 : text.find('{', 1);
    const std::string_view piece = text.substr(0, length);
    word.push_back(is_placeholder ? ParsePlaceholder(piece) : Piece{Piece::Kind::kText, 0, std::string(piece)});
    text.remove_prefix(piece.size());
  }
  return word;
}

uint64_t Workload::NextKey() {
  uint64_t rank = 0;
  switch (order_) {
    case KeyOrder::kUniform: rank = random_(); break;
    case KeyOrder::kZipf: rank = std::pow(keys_, std::uniform_real_distribution<>()(random_)); break;
    case KeyOrder::kEach: rank = visited_++; break;
  }
  return rank % keys_ * kScatter % keys_;
}

void Workload::AppendPiece(const Piece& piece, uint64_t key, std::string& out) {
  const auto append_number = [&](uint64_t number, size_t width) {
    const fmt::format_int digits(number);
    out.append(width - std::min(width, digits.size()), '0').append(digits.data(), digits.size());
  };
  switch (piece.kind) {
    case Piece::Kind::kText: out += piece.text; break;
    case Piece::Kind::kKey: append_number(key, piece.size); break;
    case Piece::Kind::kNumber: append_number(random_() % piece.size, 0); break;
    case Piece::Kind::kBytes:
    case Piece::Kind::kCharacters:
      out.append(reinterpret_cast<const char*>(noise_.data()) + random_() % (kNoiseBytes - piece.size), piece.size);
      if (piece.kind == Piece::Kind::kBytes) break;
      for (char& c : std::span(out).last(piece.size)) c = kBase64Digits[c & 63];
      break;
  }
}

void Workload::AppendRequest(std::string& out) {
  const std::vector<Word>& words = templates_[random_() % templates_.size()];
  const uint64_t key = NextKey();
  Reply request(out, Protocol::kResp2);  // A request has the form of a reply that lists strings.
  request.Array(words.size());
  for (const Word& word : words) {
    word_.clear();
    for (const Piece& piece : word) AppendPiece(piece, key, word_);
    request.Bulk(word_);
  }
}

}  // namespace scoria
