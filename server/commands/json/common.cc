#include "server/commands/json/common.h"

#include "storage/types/json/select.h"

namespace scoria::json {

Parsed ParseValue(Meter& meter, std::string_view json, std::optional<FloatFormat> array_floats) try {
  return meter.Parse(json, array_floats);
} catch (const Invalid& error) {
  throw Error("{}", error.what());
}

Path ParsePath(Meter& meter, std::string_view text) try {
  const size_t bytes = std::min(text.size(), kMaxPathBytes);
  meter.AllowFor(bytes);
  meter.Spend(128 * bytes);  // Every few bytes can be a test, with allocations of its own.
  meter.Hold(32 * bytes);
  return Path::Parse(text);
} catch (const Invalid& error) {
  throw Error("{}", error.what());
}

Key ExpectJson(Key key) {
  if (key.exists() && key.metadata().type != ValueType::kJson) throw CommandError("Existing key has wrong Redis type");
  return key;
}

Nodes Target::Find(std::string_view path) {
  if (!exists()) throw NoDocumentError();
  return Select(document.root(), ParsePath(meter, path));
}

void Target::Save(const Call& call) {
  document.Save();
  document.key().Notify(kModuleEvent, call.command.name);
}

void ReplyForEach(Call& call, std::string_view path, const Nodes& matches, Kind kind, const CommandError& wrong_kind,
                  absl::FunctionRef<void(const Node&)> reply_for) {
  if (Path::IsLegacy(path)) {
    if (matches.empty()) throw NoPathError();
    if (matches.front().kind() != kind) throw wrong_kind;
    return reply_for(matches.front());
  }
  call.reply.Array(matches.size());
  for (const Node& match : matches) match.kind() == kind ? reply_for(match) : call.reply.Null();
}

void EditForLengths(Call& call, Target& target, std::string_view path, Kind kind, std::string_view otherwise,
                    absl::FunctionRef<uint64_t(const Node&)> edit) {
  const Edits<uint64_t> lengths(target, path, kind, edit);
  if (lengths.any()) target.Save(call);
  if (Path::IsLegacy(path)) return call.reply.Integer(lengths.Last(otherwise));
  lengths.ReplyWithAll(call.reply, [&](uint64_t length) { call.reply.Integer(length); });
}

}  // namespace scoria::json
