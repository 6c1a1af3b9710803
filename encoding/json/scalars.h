// Numbers and strings in canonical JSON, which is what JSON.GET gives and what is stored. It has no white space and no
// name twice in an object, and each scalar has one spelling, so two names are equal exactly if their bytes are.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace scoria::json {

// An integer is unsigned only if it is too large to be signed.
using Number = std::variant<int64_t, uint64_t, double>;

double AsDouble(Number number);

// A float is finite. It gets the fewest digits that read back as itself, and a point or an exponent.
void AppendNumber(std::string& out, Number number);
Number ReadNumber(std::string_view canonical);

// Escapes only quotes, backslashes and control characters.
void AppendString(std::string& out, std::string_view bytes);
std::string Quoted(std::string_view bytes);
// Undoes that in place, and returns the new length.
size_t Unquote(std::span<char> canonical);

}  // namespace scoria::json
