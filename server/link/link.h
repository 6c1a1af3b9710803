#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "protocol/value.h"

struct ssl_ctx_st;

namespace scoria {

// The other side cannot be reached, has gone or fallen silent, or has turned us away.
class LinkError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// It has turned us away for who we are. Trying again will not help until somebody changes a password or a permission.
class NotAuthorized : public LinkError {
 public:
  using LinkError::LinkError;
};

// Throws the kind of LinkError that an unwelcome reply stands for.
[[noreturn]] void ThrowRefusal(const Value& reply);

struct LinkOptions {
  Address address;
  std::string unix_socket;  // Instead of the address, if it is not empty.
  std::shared_ptr<ssl_ctx_st> tls;
  std::chrono::milliseconds timeout = std::chrono::milliseconds::max();  // For the other side to show signs of life.
  std::function<void()> tick = [] {};  // Called at every wait, and ten times a second during one. It may throw.
};

// A connection that we make to another server, for one thread, which it blocks. Throws LinkError.
class Link {
 public:
  explicit Link(LinkOptions options);
  ~Link();

  void set_timeout(std::chrono::milliseconds timeout);
  void Write(std::string_view bytes);
  void Send(const std::vector<std::string>& words);
  // For short replies of text. It may be an error.
  Value Receive();
  Value Call(const std::vector<std::string>& words);
  // Does nothing if both are empty.
  void LogIn(const std::string& user, const std::string& password);

  // Without its end. Skips the bare newlines that Redis sends while it is busy.
  std::string ReadLine();
  // What has come and is not yet consumed, valid until the next call. It is never empty.
  std::string_view Peek();
  void Consume(size_t bytes);
  // Returns false if Peek would still have to wait after `patience`.
  bool HasInput(std::chrono::milliseconds patience);

  // When something last came, on the steady clock.
  int64_t heard_at_us() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace scoria
