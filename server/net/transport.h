#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "server/net/listener.h"

namespace scoria {

// A connection's byte stream. One read and one write may be under way at a time, on the socket's thread.
class Transport {
 public:
  // Gets the number of bytes moved, which is 0 only at the end of the stream or after an error.
  using Handler = std::function<void(size_t bytes)>;

  virtual ~Transport() = default;

  virtual void Read(std::span<char> buffer, Handler done) = 0;
  // Reads what has arrived already, perhaps nothing, and leaves the end of the stream for Read to find.
  virtual size_t TryRead(std::span<char> buffer) = 0;
  // Writes what it can without waiting, perhaps nothing, and leaves any error for Write to find.
  virtual size_t TryWrite(std::string_view bytes) = 0;
  // Writes at least one byte.
  virtual void Write(std::string_view bytes, Handler done) = 0;
  // Says that nothing more will be written. No write may be under way.
  virtual void EndOutput();

  virtual Socket& socket() = 0;

 protected:
  // A Handler in the form that Asio calls.
  static auto Completing(Handler done) {
    return [done = std::move(done)](const std::error_code& error, size_t bytes) { done(error ? 0 : bytes); };
  }
};

std::unique_ptr<Transport> NewPlainTransport(Socket socket);

}  // namespace scoria
