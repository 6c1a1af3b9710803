#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace scoria {
namespace {

constexpr std::string_view kEscapeLetters = "nrtba";
constexpr std::string_view kEscapedBytes = "\n\r\t\b\a";

bool IsSpace(char c) { return absl::ascii_isspace(c); }

char Take(std::string_view& text) {
  const char c = text.front();
  text.remove_prefix(1);
  return c;
}

// Reads what follows a backslash between double quotes.
char TakeEscape(std::string_view& text) {
  const char c = Take(text);
  if (c == 'x' && text.size() >= 2 && absl::ascii_isxdigit(text[0]) && absl::ascii_isxdigit(text[1])) {
    unsigned char byte = 0;
    std::from_chars(text.data(), text.data() + 2, byte, 16);
    text.remove_prefix(2);
    return static_cast<char>(byte);
  }
  const size_t letter = kEscapeLetters.find(c);
  return letter == std::string_view::npos ? c : kEscapedBytes[letter];
}

// Reads through the closing quote. Returns false unless there is one, and it ends the word.
bool TakeQuoted(std::string_view& text, char quote, std::string& word) {
  while (!text.empty()) {
    const char c = Take(text);
    if (c == quote) return text.empty() || IsSpace(text.front());
    const bool escape = c == '\\' && !text.empty() && (quote == '"' || text.front() == '\'');
    word += escape ? TakeEscape(text) : c;
  }
  return false;
}

}  // namespace

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase({a.data(), a.size()}, {b.data(), b.size()});
}

std::string Lowercase(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }
std::string Uppercase(std::string_view text) { return absl::AsciiStrToUpper({text.data(), text.size()}); }

std::optional<std::vector<std::string>> SplitWords(std::string_view line) {
  std::vector<std::string> words;
  while (true) {
    while (!line.empty() && IsSpace(line.front())) line.remove_prefix(1);
    if (line.empty()) return words;
    std::string& word = words.emplace_back();
    while (!line.empty() && !IsSpace(line.front())) {
      const char c = Take(line);
      if (c != '"' && c != '\'') word += c;
      else if (!TakeQuoted(line, c, word)) return std::nullopt;
    }
  }
}

std::string Quote(std::string_view bytes) {
  std::string quoted = "\"";
  for (const char c : bytes) {
    const size_t letter = kEscapedBytes.find(c);
    if (c == '"' || c == '\\') quoted += {'\\', c};
    else if (letter != std::string_view::npos) quoted += {'\\', kEscapeLetters[letter]};
    else if (absl::ascii_isprint(c)) quoted += c;
    else quoted += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return quoted + '"';
}

}  // namespace scoria
