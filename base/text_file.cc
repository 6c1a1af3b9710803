#include "base/text_file.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "base/errors.h"
#include "base/file.h"
#include "base/text.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr size_t kMaxTextFileBytes = 64 << 20;  // A mistyped path may name a dump, or a device that never ends.

// Says where it happened already, so the lines that include its file add nothing.
class LocatedError : public ConfigError {
 public:
  using ConfigError::ConfigError;
};

std::string ReadSmallFile(const std::string& path) try {
  std::string text;
  ForEachPiece(path, [&](std::string_view piece) {
    text += piece;
    if (text.size() > kMaxTextFileBytes) throw ConfigError(Quote(path) + " is too large for a file of settings");
  });
  return text;
} catch (const StorageError& error) {
  throw ConfigError(error.what());
}

std::string_view Trimmed(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {trimmed.data(), trimmed.size()};
}

}  // namespace

std::string_view SignificantPart(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) throw ConfigError("it has a zero byte; save the file as UTF-8");
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  line = Trimmed(line);
  if (line.find('\r') != std::string_view::npos) {
    throw ConfigError("it has a carriage return in the middle; end lines with LF or CRLF");
  }
  return line.starts_with('#') ? "" : line;
}

void ForEachLine(const std::string& path, absl::FunctionRef<void(std::string_view)> visit) {
  std::istringstream file(ReadSmallFile(path));
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    try {
      if (const std::string_view part = SignificantPart(line); !part.empty()) visit(part);
    } catch (const LocatedError&) {
      throw;
    } catch (const std::runtime_error& error) {
      throw LocatedError(fmt::format("{}, line {}: {}", Quote(path), number, error.what()));
    }
  }
}

std::string Unquoted(std::string_view text) {
  text = Trimmed(text);
  const bool is_quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return std::string(is_quoted ? text.substr(1, text.size() - 2) : text);
}

void ReplaceFile(const std::string& path, std::string_view contents) try {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  std::string temporary = target.string() + ".XXXXXX";
  const int descriptor = mkostemp(temporary.data(), O_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category());
  const absl::Cleanup tidy = [&] {
    close(descriptor);
    unlink(temporary.c_str());
  };
  errno = ENOSPC;  // What a short write means.
  if (write(descriptor, contents.data(), contents.size()) != std::ssize(contents) || fsync(descriptor) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  if (fs::exists(target)) fs::permissions(temporary, fs::status(target).permissions());
  fs::rename(temporary, target);
  SyncDirectory(target.parent_path());
} catch (const std::system_error& error) {
  throw ConfigError(fmt::format("cannot write {}: {}", Quote(path), error.code().message()));
}

}  // namespace scoria
