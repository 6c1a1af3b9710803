// What one transaction did, as commands that do the same on a replica that is a Redis. See command_stream.h.
#pragma once

#include <concepts>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>

#include "storage/log/effects.h"

namespace scoria {

// The commands are those of Redis 7.0, and say all that a transaction did, unless they come with one of these.
enum class Caveat : uint8_t {
  kFieldDeadlines,  // They need Redis 7.4, or Valkey 9.
  kRedis88,
  kModule,  // They need a module, which we cannot tell whether a replica has.
  kFilter,  // A Bloom or Cuckoo filter has been left out.
  kGap,     // They are missing, so only a full sync can take a replica further.
};
inline constexpr size_t kCaveats = static_cast<size_t>(Caveat::kGap) + 1;

class CommandNotes {
 public:
  // All that there is to the notes, but for their text.
  struct Outline {
    size_t bytes = 0;
    uint32_t commands = 0;
    uint32_t caveats = 0;  // A bit for each.
    DbIndex first_db = 0;  // Which must be selected before the text.
    DbIndex last_db = 0;   // Which it leaves selected.
  };

  // Until this is called, and once they have outgrown `max_bytes`, nothing is noted.
  void Start(size_t max_bytes) { max_bytes_ = max_bytes; }
  bool active() const { return max_bytes_ != 0; }

  // Each word is text, an integer, something with a ToString, or a range of those.
  template <typename... Words>
  void Add(DbIndex db, const Words&... words) {
    BeginCommand(db, (CountOf(words) + ...));
    (AddWords(words), ...);
  }
  void Add(Caveat caveat);
  // Leaves only Caveat::kGap, for good.
  void GiveUp();
  void RollBackTo(const Outline& outline);

  const Outline& outline() const { return outline_; }
  bool empty() const { return outline_.commands == 0 && outline_.caveats == 0; }
  std::string_view text() const { return text_; }

 private:
  template <typename Word>
  static constexpr bool kIsText = std::convertible_to<const Word&, std::string_view>;

  template <typename Word>
  static size_t CountOf(const Word& word) {
    if constexpr (!kIsText<Word> && std::ranges::range<Word>) return std::ranges::size(word);
    else return 1;
  }

  template <typename Word>
  void AddWords(const Word& word) {
    if constexpr (kIsText<Word>) {
      AddWord(word);
    } else if constexpr (std::integral<Word>) {
      AddWord(std::to_string(word));
    } else if constexpr (std::ranges::range<Word>) {
      for (const auto& each : word) AddWords(each);
    } else {
      AddWord(word.ToString());
    }
  }

  void BeginCommand(DbIndex db, size_t words);
  void AddWord(std::string_view word);

  size_t max_bytes_ = 0;
  Outline outline_;
  std::string text_;
};

std::string SelectCommand(DbIndex db);

}  // namespace scoria
