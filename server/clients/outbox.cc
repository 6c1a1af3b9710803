#include "server/clients/outbox.h"

#include <utility>

namespace scoria {
namespace {

constexpr size_t kSegmentBytes = 64 << 10;

}  // namespace

void Outbox::Append(std::string_view bytes, GroupId depends_on) {
  if (bytes.empty()) return;
  const std::lock_guard lock(mutex_);
  if (segments_.empty() || segments_.back().depends_on < depends_on || segments_.back().bytes.size() >= kSegmentBytes) {
    segments_.push_back({depends_on, {}});
  }
  segments_.back().bytes.append(bytes);
  AddBytes(bytes.size());
}

void Outbox::Adopt(std::string& bytes, GroupId depends_on) {
  if (bytes.size() < kSegmentBytes) return Append(bytes, depends_on);
  const std::lock_guard lock(mutex_);
  AddBytes(bytes.size());
  segments_.push_back({depends_on, std::exchange(bytes, {})});
}

GroupId Outbox::Take(GroupId logged, std::string& out) {
  const std::lock_guard lock(mutex_);
  for (; !segments_.empty() && segments_.front().depends_on <= logged; segments_.pop_front()) {
    std::string& bytes = segments_.front().bytes;
    if (!out.empty() && out.size() + bytes.size() > kSegmentBytes) return 0;
    AddBytes(-bytes.size());
    if (out.empty()) out.swap(bytes);
    else out.append(bytes);
  }
  return segments_.empty() ? 0 : segments_.front().depends_on;
}

}  // namespace scoria
