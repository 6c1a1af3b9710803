#include "protocol/request.h"

#include <algorithm>

namespace scoria {

size_t OwnedRequest::BytesFor(Request request) {
  size_t bytes = request.size_bytes();
  for (const std::string_view word : request) bytes += word.size();
  return bytes;
}

OwnedRequest::OwnedRequest(Request request)
    : block_(std::make_unique<std::string_view[]>(BytesFor(request) / sizeof(std::string_view) + 1)),
      size_(request.size()) {
  char* bytes = reinterpret_cast<char*>(&block_[size_]);
  for (size_t i = 0; i < size_; ++i) {
    block_[i] = {bytes, request[i].size()};
    bytes = std::ranges::copy(request[i], bytes).out;
  }
}

}  // namespace scoria
