#include "server/app/append_only_import.h"

#include <algorithm>
#include <filesystem>

#include "base/text_file.h"
#include "encoding/rdb/header.h"
#include "protocol/request_queue.h"
#include "server/app/server.h"
#include "server/clients/clients.h"
#include "server/config/setting.h"
#include "server/replication/replayer.h"
#include "storage/rdb/files.h"
#include "storage/rocks/new_data_directory.h"

namespace scoria {
namespace {

constexpr size_t kPieceBytes = 256 << 10;

using NoteOffset = absl::FunctionRef<void(uint64_t offset)>;

// 0 if it cannot be had. Reading the file will say why.
uint64_t SizeOf(const std::string& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

// Returns the offset at which the commands start.
uint64_t LoadPreamble(Server& server, File& file, NoteOffset note) {
  std::string buffer(kPieceBytes, '\0');
  uint64_t offset = 0;
  const auto next_piece = [&] {
    note(offset);
    const std::string_view piece = file.ReadAt(offset, buffer);
    offset += piece.size();
    return piece;
  };
  if (!rdb::StartsLikeFile(file.ReadAt(0, buffer))) return 0;
  const Limits limits = server.runtime().config.Get()->limits;
  rdb::Input in(next_piece, limits.memory.one_value());
  rdb::Load(server.store(), limits, in, rdb::DueKeys::kKept);
  return in.offset();
}

// Returns the offset of what is left unfinished at the end, if anything is.
std::optional<uint64_t> ReplayCommands(Server& server, File& file, uint64_t offset, NoteOffset note) {
  const auto client = server.runtime().clients.registry.Add(
      {}, [] {}, server.runtime().NowMs());
  Replayer replayer(server.runtime(), *client, [](Transaction& /*txn*/, const Session& /*session*/) {});
  const RequestLimits limits = ReplayLimits(server.runtime().config.Get()->limits.memory);
  std::string buffer(kPieceBytes, '\0');
  RequestQueue requests;
  uint64_t whole = offset;
  try {
    for (std::string_view piece; !(piece = file.ReadAt(offset, buffer)).empty();) {
      requests.Append(piece);
      offset += piece.size();
      while (const std::optional<Request> request = requests.Front(limits)) {
        if (!request->front().starts_with('#')) replayer.Feed(*request);  // Else it is a note of the time.
        requests.Pop();
        note(offset - requests.bytes());
        if (!replayer.in_multi()) whole = offset - requests.bytes();
      }
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("at offset {}: {}", offset - requests.bytes(), error.what()));
  }
  return requests.bytes() > 0 || replayer.in_multi() ? std::optional(whole) : std::nullopt;
}

void Import(Server& server, const std::string& path, bool may_be_cut_short, NoteOffset note) try {
  Log(LogLevel::kNotice, "Importing {}", Quote(path));
  File file(path);
  const std::optional<uint64_t> cut = ReplayCommands(server, file, LoadPreamble(server, file, note), note);
  if (!cut) return;
  if (!may_be_cut_short) throw std::runtime_error(fmt::format("it is cut short, after offset {}", *cut));
  Log(LogLevel::kWarning, "{} is cut short. What follows offset {} is left out, as Redis would.", Quote(path), *cut);
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("{}: {}", Quote(path), error.what()));
}

}  // namespace

// Each line is pairs of words, among them `file NAME` and `type T`: b for the base, i for an increment, h for neither.
std::vector<std::string> AppendOnlyFilesIn(const std::string& folder, const std::string& manifest_name) {
  std::vector<std::string> paths;
  ForEachLine(folder + '/' + manifest_name, [&](std::string_view line) {
    const std::vector<std::string> words = SplitWords(line).value_or(std::vector<std::string>());
    std::map<std::string, std::string> fields;
    for (size_t i = 0; i + 1 < words.size(); i += 2) fields[Lowercase(words[i])] = words[i + 1];
    const std::string& type = fields["type"];
    const std::string& name = fields["file"];
    if (name.empty() || name.find('/') != std::string::npos || (type != "b" && type != "i" && type != "h")) {
      throw ConfigError("expected 'file NAME seq NUMBER type b', or 'i', or 'h'");
    }
    if (type != "h") paths.insert(type == "b" ? paths.begin() : paths.end(), folder + '/' + name);
  });
  return paths;
}

void ImportAppendOnlyFiles(const std::vector<std::string>& paths, const Config& config, bool may_be_cut_short,
                           const Progress& progress) {
  uint64_t total = 0;
  for (const std::string& path : paths) total += SizeOf(path);
  const NewDataDirectory target(config.dir);
  {
    Server server({.loglevel = config.loglevel,
                   .renames = config.renames,
                   .dir = target.staging_path(),
                   .databases = config.databases,
                   .appendfsync = SyncPolicy::kNever,
                   .maxmemory = config.maxmemory,
                   .limits = config.limits},
                  {});
    uint64_t done = 0;
    for (const std::string& path : paths) {
      Import(server, path, may_be_cut_short && path == paths.back(),
             [&](uint64_t offset) { progress("importing", done + offset, total); });
      done += SizeOf(path);
    }
  }
  target.Publish();
}

}  // namespace scoria
