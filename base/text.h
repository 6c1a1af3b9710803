// Helpers for the ASCII words of commands and settings. None depends on the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

bool EqualsIgnoringCase(std::string_view a, std::string_view b);
std::string Lowercase(std::string_view text);
std::string Uppercase(std::string_view text);

// Splits a line of an inline command or a config file at white space. "Double quotes" take \n, \xff and the like;
// 'single quotes' take only \'. Returns nothing if a quote is left open, or is closed in the middle of a word.
std::optional<std::vector<std::string>> SplitWords(std::string_view line);

// Any bytes as one line of printable ASCII in double quotes, which SplitWords reads back as one word.
std::string Quote(std::string_view bytes);
// The same for a name that may be too long for a message: only its start.
inline std::string QuoteStart(std::string_view name) { return Quote(name.substr(0, 100)); }

}  // namespace scoria
