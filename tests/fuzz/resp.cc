// The input is what a client sends. However it is cut into reads, it must give the same requests and the same error.
#include <cstdlib>
#include <string>
#include <vector>

#include "protocol/request_queue.h"

namespace scoria {
namespace {

struct Outcome {
  std::vector<std::vector<std::string>> requests;
  std::string error;

  bool operator==(const Outcome&) const = default;
};

Outcome Parse(std::string_view input, size_t read_bytes, const RequestLimits& limits) {
  Outcome outcome;
  RequestQueue queue;
  try {
    for (size_t offset = 0; offset < input.size(); offset += read_bytes) {
      queue.Append(input.substr(offset, read_bytes));
      // Taking only a few leaves others parsed when more bytes come.
      const bool is_last = input.size() - offset <= read_bytes;
      for (size_t taken = 0; is_last || taken < offset % 3; ++taken, queue.Pop()) {
        const std::optional<Request> request = queue.Front(limits);
        if (!request) break;
        outcome.requests.emplace_back(request->begin(), request->end());
      }
    }
  } catch (const ProtocolError& error) {
    outcome.error = error.what();
  }
  return outcome;
}

void Fuzz(std::string_view input) {
  const RequestLimits strict{
      .max_bulk_bytes = 1 << 20, .max_value_bytes = 1 << 16, .max_request_bytes = 500, .authenticated = false};
  for (const RequestLimits& limits : {RequestLimits{}, strict}) {
    if (Parse(input, input.size(), limits) != Parse(input, 1 + input.size() % 7, limits)) std::abort();
  }
}

}  // namespace
}  // namespace scoria

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  scoria::Fuzz({data, size});
  return 0;
}
