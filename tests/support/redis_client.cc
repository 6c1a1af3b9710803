#include "tests/support/redis_client.h"

#include <utility>

#include "base/text.h"

namespace scoria {

Value RedisClient::Run(std::string_view line) { return Run(SplitWords(line).value()); }

Value RedisClient::Run(const Words& words) {
  Send(words);
  return Receive();
}

void RedisClient::Send(std::string_view line) { Send(SplitWords(line).value()); }
void RedisClient::Send(const Words& words) { SendBytes(EncodeRequest(OwnedRequest(words).view())); }

Value RedisClient::Receive() {
  std::optional<Value> value = TryReceive();
  if (!value) throw std::runtime_error("no reply came");
  return std::move(*value);
}

std::optional<Value> RedisClient::TryReceive() {
  while (true) {
    std::string_view rest = std::string_view(buffer_).substr(taken_);
    if (std::optional<Value> value = TakeValue(rest)) {
      taken_ = buffer_.size() - rest.size();
      return value;
    }
    buffer_.erase(0, std::exchange(taken_, 0));
    if (!Fill(buffer_)) return std::nullopt;
  }
}

}  // namespace scoria
