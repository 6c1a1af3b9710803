#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/request.h"

namespace scoria {

struct RequestLimits {
  uint64_t max_bulk_bytes = 512 << 20;      // proto-max-bulk-len.
  uint64_t max_value_bytes = 512 << 20;     // What the memory budget allows one argument...
  uint64_t max_request_bytes = UINT64_MAX;  // ...and one request, with the bookkeeping for its arguments.
  bool authenticated = true;                // Until then, requests must be tiny.
};

// Parses one request, an array of bulk strings or an inline command, from input that arrives in pieces. Its work and
// memory follow the bytes received, whatever lengths they announce.
class RequestParser {
 public:
  // `input` starts at the request's first byte, and extends what earlier calls were given, though it may have moved.
  // Returns the request once all of it is there: empty for a blank line. Throws ProtocolError.
  std::optional<Request> Parse(std::string_view input, const RequestLimits& limits);

  // The length of the request that Parse returned.
  size_t length() const { return position_; }

  size_t footprint() const { return extents_.capacity() * (sizeof(Extent) + sizeof(Request::value_type)); }

  // Makes ready for the next request. The words of an inline one last until the next inline one.
  void Reset();

 private:
  struct Extent {
    size_t offset;
    size_t length;
  };

  std::optional<Request> ParseInline(std::string_view input);
  bool ParseArrayHeader(std::string_view input, const RequestLimits& limits);
  bool ParseBulk(std::string_view input, const RequestLimits& limits);

  size_t position_ = 0;
  std::optional<size_t> announced_count_;
  std::vector<Extent> extents_;
  std::vector<std::string_view> views_;
  OwnedRequest inline_request_;
};

}  // namespace scoria
