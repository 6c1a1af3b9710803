// The requests of a benchmark: incompressible values, under keys that may be skewed.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

enum class KeyOrder {
  kUniform,
  kZipf,  // A key is chosen in inverse proportion to its rank.
  kEach,  // Every key once before any comes again.
};

inline const std::map<std::string, KeyOrder> kKeyOrders = {
    {"uniform", KeyOrder::kUniform}, {"zipf", KeyOrder::kZipf}, {"each", KeyOrder::kEach}};

class Workload {
 public:
  static constexpr uint64_t kMaxKeys = 2'000'000'000;

  // A request is one of `templates`, at random. Spaces part its words, except within double quotes. In a word, {k} is
  // the key's number, {k:N} the same with at least N digits, {r:N} a number below N, {v:N} N random bytes,
  // and {t:N} N random characters that JSON need not escape. A brace before a quote is itself, so that JSON can be
  // written. Throws std::invalid_argument.
  Workload(const std::vector<std::string>& templates, uint64_t keys, KeyOrder order);

  void AppendRequest(std::string& out);

 private:
  struct Piece {
    enum class Kind : char { kText, kKey = 'k', kNumber = 'r', kBytes = 'v', kCharacters = 't' };
    Kind kind;
    uint64_t size = 0;
    std::string text;
  };
  using Word = std::vector<Piece>;

  static Piece ParsePlaceholder(std::string_view text);
  static Word ParseWord(std::string_view text);
  uint64_t NextKey();
  void AppendPiece(const Piece& piece, uint64_t key, std::string& out);

  std::vector<std::vector<Word>> templates_;
  uint64_t keys_;
  KeyOrder order_;
  uint64_t visited_ = 0;
  std::mt19937_64 random_{std::random_device()()};
  std::vector<uint64_t> noise_;  // Values are cut from this, which costs less than making each.
  std::string word_;
};

}  // namespace scoria
