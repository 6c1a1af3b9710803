#include "storage/backup/secret_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include "base/errors.h"
#include "base/text.h"
#include "storage/backup/folder_store.h"

namespace scoria {
namespace {

constexpr size_t kMaxFileBytes = 4 << 20;

}  // namespace

void ForEachSecretLine(const std::string& path, absl::FunctionRef<void(std::string_view)> visit) {
  std::string text;
  ForEachPiece(path, [&](std::string_view piece) {
    text += piece;
    if (text.size() > kMaxFileBytes || piece.find('\0') != std::string_view::npos) {
      throw StorageError(Quote(path) + " is not a small file of text in UTF-8");
    }
  });
  int number = 0;
  for (const absl::string_view untrimmed : absl::StrSplit(absl::StripPrefix(text, "\xef\xbb\xbf"), '\n')) {
    const std::string line(absl::StripAsciiWhitespace(untrimmed));
    ++number;
    try {
      if (!line.empty() && !line.starts_with('#')) visit(line);
    } catch (const StorageError& error) {
      throw StorageError(fmt::format("{}, line {}: {}", Quote(path), number, error.what()));
    }
  }
}

std::string Unquoted(std::string_view text) {
  std::string value(text);
  absl::StripAsciiWhitespace(&value);
  const bool is_quoted = value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

}  // namespace scoria
