#include "storage/rocks/disk_cursor.h"

#include <rocksdb/perf_context.h>

#include "base/errors.h"
#include "storage/rocks/database.h"
#include "storage/rocks/tombstone_hints.h"

namespace scoria {
namespace {

// Up to this many tombstones, a cursor costs no more than a few times what it would with none.
constexpr uint64_t kSkipsTolerated = 128;
constexpr uint64_t kSkipsToleratedPerMove = 4;

}  // namespace

struct DiskCursor::State {
  ~State() {
    if (wasted.skipped == 0) return;
    hints.Count(wasted.skipped);
    if (wasted.skipped > kSkipsTolerated + kSkipsToleratedPerMove * moves) hints.Note(std::move(wasted));
  }

  const std::shared_ptr<const Database> database;  // Keeps the database open.
  TombstoneHints& hints;
  const RowRange range;
  const rocksdb::Slice end = StoredEnd(range);
  const uint64_t& skipped_by_thread = rocksdb::get_perf_context()->internal_delete_skipped_count;
  std::unique_ptr<rocksdb::Iterator> iterator;
  uint64_t moves = 0;
  TombstoneHints::Hint wasted;  // Covers every move that met a tombstone.
};

DiskCursor::DiskCursor(std::shared_ptr<const Database> database, TombstoneHints& hints, RowRange range,
                       uint64_t max_skips)
    : state_(new State{.database = std::move(database), .hints = hints, .range = std::move(range)}) {
  rocksdb::SetPerfLevel(rocksdb::PerfLevel::kEnableCount);
  rocksdb::ReadOptions options = state_->database->disk_read;
  options.iterate_upper_bound = &state_->end;
  options.max_skippable_internal_keys = max_skips == kAnySkips ? 0 : max_skips;
  state_->iterator.reset(state_->database->db->NewIterator(options, state_->database->handle(state_->range.begin)));
  Seek(state_->range.begin);
}

DiskCursor::DiskCursor(DiskCursor&&) noexcept = default;
DiskCursor& DiskCursor::operator=(DiskCursor&&) noexcept = default;
DiskCursor::~DiskCursor() = default;

std::string_view DiskCursor::value() const { return state_->iterator->value().ToStringView(); }
uint64_t DiskCursor::skipped() const { return state_->wasted.skipped; }

void DiskCursor::Next() {
  const uint64_t skipped_before = state_->skipped_by_thread;
  state_->iterator->Next();
  Settle(key_, skipped_before);
}

void DiskCursor::Seek(std::string_view row_key) {
  if (row_key >= state_->range.end) {
    key_.clear();
    return paused_at_.clear();
  }
  const uint64_t skipped_before = state_->skipped_by_thread;
  state_->iterator->Seek(StoredKey(row_key));
  Settle(row_key, skipped_before);
}

void DiskCursor::Settle(std::string_view from, uint64_t skipped_before) {
  const uint64_t skipped = state_->skipped_by_thread - skipped_before;
  RowRange& hull = state_->wasted.rows;
  if (skipped > 0 && (hull.begin.empty() || from < hull.begin)) hull.begin = from;  // Which may be a view of key_.

  key_.clear();
  paused_at_.clear();
  if (state_->database->superseded.load(std::memory_order_relaxed)) throw Superseded();
  rocksdb::Iterator& iterator = *state_->iterator;
  const char family = state_->range.begin.front();
  if (iterator.Valid()) {
    key_.append(1, family).append(iterator.key().ToStringView());
  } else if (iterator.status().IsIncomplete()) {
    Check(iterator.GetProperty("rocksdb.iterator.internal-key", &paused_at_));
    paused_at_.insert(0, 1, family);
  } else {
    Check(iterator.status());
  }

  ++state_->moves;
  if (skipped == 0) return;
  state_->wasted.skipped += skipped;
  const std::string& reached = valid() ? key_ : paused_at_.empty() ? state_->range.end : paused_at_;
  if (reached > hull.end) hull.end = reached;
}

}  // namespace scoria
