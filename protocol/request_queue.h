#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/request_parser.h"

namespace scoria {

// The bytes that a client has sent and that have not been acted on, seen as a queue of requests. It parses several at a
// time, so that their keys can be fetched together.
class RequestQueue {
 public:
  static constexpr size_t kLookahead = 32;

  void Append(std::string_view bytes);
  size_t bytes() const { return buffer_.size() - front_; }
  // The memory that it takes. The end of a large buffer has never been touched, and takes none.
  size_t footprint() const {
    return buffer_.size() + words_.capacity() * sizeof(Request::value_type) + parser_.footprint();
  }
  std::string_view unread() const { return std::string_view(buffer_).substr(front_); }

  // The first request, if all of it has arrived. It is never empty, and is valid until Append or Pop.
  // Throws ProtocolError.
  std::optional<Request> Front(const RequestLimits& limits);

  // The rest need a Front that has given a request.
  void Pop();
  size_t front_bytes() const { return parsed_[next_].end - front_; }
  // The requests that are parsed already, from the front one on.
  size_t size() const { return parsed_.size() - next_; }
  Request At(size_t index) const;
  // Whether they have been parsed since the last call.
  bool TakeFresh() { return std::exchange(fresh_, false); }
  // Whether the second has the same first two words as the first.
  bool NextRepeatsFront() const;

 private:
  struct Parsed {
    size_t first_word;
    size_t words;
    size_t end;  // In the buffer.
  };

  void ParseMore(const RequestLimits& limits);
  void ForgetParsed();

  std::string buffer_;
  size_t front_ = 0;
  RequestParser parser_;  // Is at the first request that is not in `parsed_`.
  std::vector<std::string_view> words_;
  std::vector<Parsed> parsed_;
  size_t next_ = 0;
  bool fresh_ = false;
};

}  // namespace scoria
