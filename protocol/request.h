#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

// A command's name and then its arguments, as views into someone else's bytes.
using Request = std::span<const std::string_view>;

// A request that outlives the bytes it arrived in.
class OwnedRequest {
 public:
  OwnedRequest() = default;
  explicit OwnedRequest(std::vector<std::string> words)
      : words_(std::move(words)), views_(words_.begin(), words_.end()) {}
  explicit OwnedRequest(Request request) : OwnedRequest(std::vector<std::string>(request.begin(), request.end())) {}
  OwnedRequest(OwnedRequest&&) = default;
  OwnedRequest& operator=(OwnedRequest&&) = default;

  Request view() const { return views_; }

 private:
  std::vector<std::string> words_;
  std::vector<std::string_view> views_;
};

// Bytes that are not RESP, or that are past a limit. The stream cannot be read any further.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace scoria
