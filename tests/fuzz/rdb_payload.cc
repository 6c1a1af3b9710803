// The input is a RESTORE payload without its checksum, which a fuzzer could not guess. It must be refused, or make a
// value whose DUMP can be restored in turn.
#include "base/errors.h"
#include "encoding/rdb/payload.h"
#include "storage/values/dump.h"
#include "storage/values/load.h"
#include "tests/fuzz/scratch_store.h"

namespace scoria {
namespace {

void UnlessRefused(absl::FunctionRef<void()> read) try {
  read();
} catch (const CorruptData&) {    // NOLINT(bugprone-empty-catch)
} catch (const LimitExceeded&) {  // NOLINT(bugprone-empty-catch)
}

Key Restore(Transaction& txn, std::string_view body) {
  rdb::Input in(body, txn.limits().memory.one_value());
  const rdb::Type type{in.U8()};  // Any byte, so that the types of both dialects are tried.
  return rdb::LoadValue(txn, in, type);
}

std::string Dump(const Key& key, rdb::Type type) {
  std::string body;
  rdb::Output out([&](std::string_view piece) { body += piece; });
  out.U8(type);
  rdb::DumpValue(key, type, out);
  out.Flush();
  return body;
}

void Fuzz(std::string_view body) {
  Transaction txn(SharedStore().store, SharedStore().limits, Thread::kWorker);
  txn.Begin();
  UnlessRefused([&] { rdb::OpenPayload(body); });
  UnlessRefused([&] { rdb::DecodeFunctionPayload(rdb::SealPayload(std::string(body), rdb::kNewestVersion), 1 << 16); });
  Key value = Key::Scratch(txn);
  UnlessRefused([&] { value = Restore(txn, body); });
  const std::optional<rdb::Form> form = rdb::ChooseForm(value);
  if (form && Restore(txn, Dump(value, form->type)).metadata().size != value.metadata().size) std::abort();
}

}  // namespace
}  // namespace scoria

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  scoria::Fuzz({data, size});
  return 0;
}
