// The input is a path, and on the next line a document. The document must be accepted as another parser accepts it. The
// path must be refused, or match and remove the same values whether the document is in one piece or in tiny chunks.
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "encoding/json/cbor.h"
#include "storage/types/json/edits.h"
#include "storage/types/json/select.h"
#include "tests/fuzz/scratch_store.h"

namespace scoria::json {
namespace {

void Insist(bool holds) {
  if (!holds) std::abort();
}

bool HasExponentOfTwentyDigits(std::string_view json) {
  for (size_t e = json.find_first_of("eE"); e != std::string_view::npos; e = json.find_first_of("eE", e + 1)) {
    if (std::min(json.find_first_not_of("+-0123456789", e + 1), json.size()) - e > 20) return true;
  }
  return false;
}

std::optional<std::string> Canonical(std::string_view json) {
  // The other parser stops at a zero, and has no limit on depth or on the length of an exponent.
  const bool is_comparable = json.find('\0') == std::string_view::npos && !HasExponentOfTwentyDigits(json);
  try {
    std::string text = Parse(json).text;
    Insist(nlohmann::json::parse(json) == nlohmann::json::parse(text) && Parse(text).text == text);
    return text;
  } catch (const Invalid& error) {
    Insist(!is_comparable || !nlohmann::json::accept(json) || std::string_view(error.what()) == TooDeep().what());
    return std::nullopt;
  }
}

std::vector<std::string> MatchAndRemove(Text& text, const Path& path) {
  std::vector<std::string> results;
  Nodes matches = Select(Node(text), path);
  for (const Node& match : matches) results.emplace_back(match.Json());
  if (!path.is_root()) Remove(Outermost(std::move(matches)));
  results.emplace_back(Node(text).Json());
  for (const std::string& result : results) Insist(Canonical(result) == result);
  return results;
}

void Fuzz(std::string_view path_text, std::string_view json) try {
  const std::optional<std::string> canonical = Canonical(json);
  const Path path = Path::Parse(path_text);
  if (!canonical) return;

  Transaction txn(SharedStore().store, SharedStore().limits, Thread::kWorker);
  txn.Begin();
  const ObjectId object = txn.NewObject();
  std::string payload;
  uint64_t number = 0;
  CutIntoChunks(*canonical, {}, 1 + json.size() % 8, [&](ChunkEntry entry, std::string_view bytes) {
    entry.number = ++number;
    txn.Put(NumberedRowKey(kChunkFamily, object, number), bytes);
    AppendChunkEntry(payload, entry);
  });
  Meter meter(txn);
  Text whole(meter, *canonical);
  Text chunked(meter, {.object = object, .size = canonical->size(), .payload = payload});
  Insist(MatchAndRemove(whole, path) == MatchAndRemove(chunked, path));
} catch (const Invalid&) {        // NOLINT(bugprone-empty-catch)
} catch (const LimitExceeded&) {  // NOLINT(bugprone-empty-catch)
}

// The same bytes serve as CBOR, which no seed from a Redis without modules leads the other fuzzers to.
void FuzzCbor(std::string_view cbor) try {
  Canonical(FromCbor(cbor, 1 << 16));
} catch (const CorruptData&) {    // NOLINT(bugprone-empty-catch)
} catch (const LimitExceeded&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace
}  // namespace scoria::json

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string_view input(data, size);
  const size_t line = std::min(input.find('\n'), size);
  scoria::json::Fuzz(input.substr(0, line), input.substr(line));
  scoria::json::FuzzCbor(input);
  return 0;
}
