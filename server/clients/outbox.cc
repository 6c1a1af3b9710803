#include "server/clients/outbox.h"

#include <utility>

namespace scoria {
namespace {

constexpr size_t kSegmentBytes = 64 << 10;
constexpr size_t kMaxCopiedBytes = 4 << 10;  // The most that a reply's string keeps, and so an idle client.

}  // namespace

void Outbox::Append(std::string_view bytes, GroupId depends_on) {
  if (bytes.empty()) return;
  const MutexLock lock(mutex_);
  const Segment* const last = segments_.empty() ? nullptr : &segments_.back();
  if (last == nullptr || last->depends_on < depends_on || last->piece.shared ||
      last->piece.own.size() >= kSegmentBytes) {
    Add({depends_on});
  }
  segments_.back().piece.own.append(bytes);
  Count(bytes.size(), bytes.size());
}

void Outbox::Adopt(std::string& bytes, GroupId depends_on) {
  if (bytes.capacity() <= kMaxCopiedBytes) return Append(bytes, depends_on);
  std::string taken = std::exchange(bytes, {});
  if (taken.size() <= kMaxCopiedBytes) return Append(taken, depends_on);
  const MutexLock lock(mutex_);
  Add({depends_on, {.own = std::move(taken)}});
}

void Outbox::Share(std::shared_ptr<const SharedBytes> bytes, GroupId depends_on) {
  const MutexLock lock(mutex_);
  Add({depends_on, {.shared = std::move(bytes)}});
}

void Outbox::Add(Segment segment) {
  Count(segment.piece.view().size(), segment.footprint());
  segments_.push_back(std::move(segment));
}

void Outbox::Count(size_t bytes, size_t footprint) {
  bytes_.store(this->bytes() + bytes, std::memory_order_relaxed);
  footprint_.store(this->footprint() + footprint, std::memory_order_relaxed);
}

// Small segments are joined, so that they share a system call.
GroupId Outbox::Take(GroupId logged, Piece& out) {
  const MutexLock lock(mutex_);
  for (; !segments_.empty() && segments_.front().depends_on <= logged; segments_.pop_front()) {
    Piece& next = segments_.front().piece;
    const size_t taken = out.view().size();
    if (taken > 0 && taken + next.view().size() > kSegmentBytes) return 0;
    Count(-next.view().size(), -segments_.front().footprint());
    if (taken == 0) {
      out = std::move(next);
      continue;
    }
    if (out.shared) out.own = std::exchange(out.shared, nullptr)->view();
    out.own.append(next.view());
  }
  return segments_.empty() ? 0 : segments_.front().depends_on;
}

void Outbox::Clear() {
  const MutexLock lock(mutex_);
  segments_.clear();
  bytes_ = footprint_ = 0;
}

}  // namespace scoria
