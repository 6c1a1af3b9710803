#include "protocol/request_queue.h"

namespace scoria {
namespace {

constexpr size_t kMaxRetainedBytes = 64 << 10;

}  // namespace

void RequestQueue::Append(std::string_view bytes) {
  // Waiting until half the buffer is spent keeps the copying linear.
  if (front_ > buffer_.size() / 2) {
    buffer_.erase(0, front_);
    front_ = 0;
  }
  buffer_.append(bytes);
}

std::optional<Request> RequestQueue::Front(const RequestLimits& limits) {
  while (true) {
    const std::optional<Request> request = parser_.Parse(pending(), limits);
    if (!request || !request->empty()) return request;
    Pop();
  }
}

void RequestQueue::Pop() {
  front_ += parser_.length();
  parser_.Reset();
  if (buffer_.capacity() > kMaxRetainedBytes && bytes() < buffer_.capacity() / 8) {
    std::string(pending()).swap(buffer_);
    front_ = 0;
  }
}

void RequestQueue::Preview(size_t count, absl::FunctionRef<void(Request)> visit) const {
  RequestParser parser;
  std::string_view input = pending().substr(0, kMaxRetainedBytes);
  try {
    for (; count > 0 && input.starts_with('*'); --count) {
      const std::optional<Request> request = parser.Parse(input, {});
      if (!request) return;
      if (!request->empty()) visit(*request);
      input.remove_prefix(parser.length());
      parser.Reset();
    }
  } catch (const ProtocolError&) {
    return;  // Front reports it when its turn comes.
  }
}

}  // namespace scoria
