#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

// A command's name and then its arguments, as views into someone else's bytes.
using Request = std::span<const std::string_view>;

// A request that outlives the bytes it arrived in. It takes one allocation, since a MULTI may queue a million.
class OwnedRequest {
 public:
  OwnedRequest() = default;
  explicit OwnedRequest(Request request);
  explicit OwnedRequest(const std::vector<std::string>& words)
      : OwnedRequest(std::vector<std::string_view>(words.begin(), words.end())) {}

  Request view() const { return {block_.get(), block_ ? size_ : 0}; }
  static size_t BytesFor(Request request);

 private:
  std::unique_ptr<std::string_view[]> block_;  // The views, and then the bytes that they show.
  size_t size_ = 0;
};

// Bytes that are not RESP, or that are past a limit. The stream cannot be read any further.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace scoria
