#include "server/replication/sink.h"

#include <fmt/core.h>

#include "base/progress.h"
#include "protocol/value.h"

namespace scoria {
namespace {

// With one more piece, this is still too little for the client's pipeline to stop taking its acknowledgements.
constexpr size_t kMaxUnsentBytes = 512 << 10;

}  // namespace

void Sink::Write(std::string_view bytes) {
  ThrowIfStopped();
  while (client_.outbox.bytes() > kMaxUnsentBytes) {
    const bool has_read = client_.outbox_taken.Wait(After(std::chrono::seconds(settings().timeout_s)), stop_);
    ThrowIfStopped();
    if (!has_read) throw std::runtime_error("it has stopped reading");
  }
  client_.outbox.Append(bytes, /*depends_on=*/0);
  client_.Wake();
  written_at_us_ = SteadyUs();
}

void Sink::Status(std::string_view text) { Write(fmt::format("+{}\r\n", text)); }

void Sink::Frame(std::initializer_list<std::string_view> words) { Write(EncodeRequest(words)); }

bool Sink::IsDueForPing() { return (SteadyUs() - written_at_us_) / 1'000'000 >= settings().ping_period_s; }

void Sink::ThrowIfStopped() const {
  if (stop_.stop_requested() || client_.killed()) throw Stopped();
}

}  // namespace scoria
