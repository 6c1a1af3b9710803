// The input is an RDB file, which comes in small pieces. It must load, or be refused with one of the two errors that
// name an offset.
#include "base/errors.h"
#include "storage/engine/transaction.h"
#include "storage/rdb/files.h"
#include "tests/fuzz/scratch_store.h"

namespace scoria {
namespace {

void FlushAll(ScratchStore& scratch) {
  Transaction txn(scratch.store, scratch.limits, Thread::kWorker);
  txn.Begin(LockSet::Gate());
  for (DbIndex db = 0; db < txn.databases(); ++db) txn.Flush(db);
  txn.Commit();
}

void Fuzz(std::string_view file) {
  ScratchStore& scratch = SharedStore();
  const size_t piece_bytes = 1 + file.size() % 61;
  const auto next_piece = [&] {
    const std::string_view piece = file.substr(0, piece_bytes);
    file.remove_prefix(piece.size());
    return piece;
  };
  rdb::Input in(next_piece, scratch.limits.memory.one_value());
  const uint64_t transactions = scratch.store.log().totals().transactions;
  try {
    rdb::Load(scratch.store, scratch.limits, in, rdb::DueKeys::kLeftOut);
  } catch (const CorruptData&) {    // NOLINT(bugprone-empty-catch)
  } catch (const LimitExceeded&) {  // NOLINT(bugprone-empty-catch)
  }
  if (scratch.store.log().totals().transactions != transactions) FlushAll(scratch);
}

}  // namespace
}  // namespace scoria

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  scoria::Fuzz({data, size});
  return 0;
}
