#include "protocol/request_queue.h"

namespace scoria {
namespace {

// What an idle client keeps.
constexpr size_t kMaxRetainedBytes = 4 << 10;
constexpr size_t kMaxRetainedWords = 256;
constexpr size_t kLookaheadWords = 1024;
constexpr size_t kLargeRequestBytes = 64 << 10;

}  // namespace

void RequestQueue::Append(std::string_view bytes) {
  const bool fits = bytes.size() <= buffer_.capacity() - buffer_.size();
  if (size() > 0 && !fits) {  // Their words are about to move.
    ForgetParsed();
    parser_.Reset();
  }
  // Waiting until half the buffer is spent keeps the copying linear.
  if (size() == 0 && front_ > buffer_.size() / 2) {
    buffer_.erase(0, front_);
    front_ = 0;
  }
  buffer_.append(bytes);
}

std::optional<Request> RequestQueue::Front(const RequestLimits& limits) {
  if (size() == 0) ParseMore(limits);
  return size() == 0 ? std::nullopt : std::optional(At(0));
}

// It stops after an inline request, whose words live in the parser, and after a large one, so that popping it frees its
// memory. A fault further on waits for its turn, by when an AUTH may have raised the limits.
void RequestQueue::ParseMore(const RequestLimits& limits) {
  for (size_t at = front_; at < buffer_.size() && parsed_.size() < kLookahead && words_.size() < kLookaheadWords;) {
    const bool is_inline = buffer_[at] != '*';
    std::optional<Request> request;
    try {
      request = parser_.Parse(std::string_view(buffer_).substr(at), limits);
    } catch (const ProtocolError&) {
      if (parsed_.empty()) throw;
      parser_.Reset();
    }
    if (!request) return;
    at += parser_.length();
    if (!request->empty()) {
      parsed_.push_back({words_.size(), request->size(), at});
      words_.insert(words_.end(), request->begin(), request->end());
      fresh_ = true;
    }
    const bool is_last = is_inline ? !request->empty() : parser_.length() > kLargeRequestBytes;
    (parsed_.empty() ? front_ : parsed_.back().end) = at;
    parser_.Reset();
    if (is_last) return;
  }
}

Request RequestQueue::At(size_t index) const {
  const Parsed& request = parsed_[next_ + index];
  return Request(words_).subspan(request.first_word, request.words);
}

bool RequestQueue::NextRepeatsFront() const {
  if (size() < 2) return false;
  const Request front = At(0);
  const Request next = At(1);
  return front.size() > 1 && next.size() > 1 && front[1] == next[1] && front[0] == next[0];
}

void RequestQueue::Pop() {
  front_ = parsed_[next_++].end;
  if (size() > 0) return;
  ForgetParsed();
  if (buffer_.capacity() > kMaxRetainedBytes && bytes() < buffer_.capacity() / 8) {
    buffer_.substr(front_).swap(buffer_);
    front_ = 0;
  } else if (bytes() == 0) {
    buffer_.clear();
    front_ = 0;
  }
}

void RequestQueue::ForgetParsed() {
  if (words_.capacity() > kMaxRetainedWords) words_ = std::vector<std::string_view>();
  words_.clear();
  parsed_.clear();
  next_ = 0;
}

}  // namespace scoria
