#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/value.h"

namespace scoria {

using Words = std::vector<std::string>;

// A client of any server that speaks RESP, in this process or another.
class RedisClient {
 public:
  virtual ~RedisClient() = default;

  // A line is split as an inline command is: "SET k \"two words\"".
  Value Run(std::string_view line);
  Value Run(const Words& words);
  void Send(std::string_view line);
  void Send(const Words& words);
  virtual void SendBytes(std::string_view bytes) = 0;

  // The next reply or push. Throws if none comes.
  Value Receive();
  // Returns nothing if the connection has closed or, in this process, if nothing is waiting.
  std::optional<Value> TryReceive();

 private:
  // Appends more of the stream to `buffer`, or returns false.
  virtual bool Fill(std::string& buffer) = 0;

  std::string buffer_;
  size_t taken_ = 0;
};

}  // namespace scoria
