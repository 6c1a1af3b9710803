#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <string_view>

#include "protocol/request_parser.h"

namespace scoria {

// The bytes that a client has sent and that have not been acted on, seen as a queue of requests.
class RequestQueue {
 public:
  void Append(std::string_view bytes);
  size_t bytes() const { return buffer_.size() - front_; }

  // The first request, if all of it has arrived. It is never empty, and is valid until Append or Pop.
  // Throws ProtocolError.
  std::optional<Request> Front(const RequestLimits& limits);
  void Pop();
  size_t front_bytes() const { return parser_.length(); }
  bool has_more_than_front() const { return bytes() > front_bytes(); }

  // Visits up to `count` of the whole requests at the front, and stops quietly at an inline or malformed one. Their
  // words are valid until Append or Pop.
  void Preview(size_t count, absl::FunctionRef<void(Request)> visit) const;

 private:
  std::string_view pending() const { return std::string_view(buffer_).substr(front_); }

  std::string buffer_;
  size_t front_ = 0;
  RequestParser parser_;
};

}  // namespace scoria
