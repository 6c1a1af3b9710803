// A Redis, Valkey or Scoria that is being read, over one pipelined connection.
#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/link/link.h"
#include "tools/admin/server_link.h"

namespace scoria {

// Throws std::runtime_error, naming the server.
class Remote {
 public:
  using Words = std::vector<std::string>;
  using OnReply = std::function<void(const Value&)>;

  // Where the server allows, reading does not count as a use of a key, and so does not change what it evicts.
  explicit Remote(const ServerAddress& server);

  const Address& address() const { return server_.address; }

  // Queues a request. `on_reply` runs during Drain, is given errors too, and may ask for more.
  void Ask(Words request, OnReply on_reply);
  void Drain();
  // The reply to one request, which for the first may be an error.
  Value TryCall(Words request);
  Value Call(Words request);
  [[noreturn]] void Fail(std::string_view cause) const;

  // The fields of one section of INFO. There are none if the server refuses.
  std::map<std::string, std::string> Info(const std::string& section);
  // The number of keys in each database that has any.
  std::map<uint64_t, uint64_t> KeyCounts();
  // Gives the keys of the selected database a page at a time, until `visit` returns false. A key may come twice.
  void ScanKeys(absl::FunctionRef<bool(const Words& keys)> visit);

 private:
  Token NextToken();
  Value Receive(int depth);

  ServerAddress server_;
  std::unique_ptr<Link> link_;
  std::deque<std::pair<Words, OnReply>> queue_;
  std::string input_;
  size_t taken_ = 0;  // Of the input.
};

// For replies of the expected shape. Both throw std::runtime_error for any other.
const Value& ElementOf(const Value& array, size_t index);
const Value& FieldOf(const Value& pairs, std::string_view name);

}  // namespace scoria
