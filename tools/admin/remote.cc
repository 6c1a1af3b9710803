#include "tools/admin/remote.h"

#include <fmt/core.h>

#include <sstream>

#include "base/numbers.h"
#include "base/text.h"

namespace scoria {
namespace {

constexpr size_t kRequestsInFlight = 128;
constexpr int kMaxReplyDepth = 16;

}  // namespace

Remote::Remote(const ServerAddress& server) : server_(server), link_(ConnectTo(server)) {
  TryCall({"CLIENT", "NO-TOUCH", "ON"});
}

void Remote::Fail(std::string_view cause) const {
  throw std::runtime_error(fmt::format("cannot read the server at {}: {}", Quote(server_.Name()), cause));
}

void Remote::Ask(Words request, OnReply on_reply) { queue_.emplace_back(std::move(request), std::move(on_reply)); }

void Remote::Drain() try {
  while (!queue_.empty()) {
    const size_t count = std::min(queue_.size(), kRequestsInFlight);
    std::string requests;
    for (size_t i = 0; i < count; ++i) requests += EncodeRequest(OwnedRequest(queue_[i].first).view());
    link_->Write(requests);
    for (size_t i = 0; i < count; ++i, queue_.pop_front()) queue_.front().second(Receive(0));
  }
} catch (const LinkError& error) {
  Fail(error.what());
} catch (const ProtocolError& error) {
  Fail(fmt::format("it does not speak RESP: {}", error.what()));
}

// The token lasts until the next call.
Token Remote::NextToken() {
  while (true) {
    std::string_view unread = std::string_view(input_).substr(taken_);
    if (const std::optional<Token> token = TakeToken(unread)) {
      taken_ = input_.size() - unread.size();
      return *token;
    }
    input_.erase(0, std::exchange(taken_, 0));
    const std::string_view piece = link_->Peek();
    input_ += piece;
    link_->Consume(piece.size());
  }
}

Value Remote::Receive(int depth) {
  if (depth > kMaxReplyDepth) Fail("a reply is nested too deeply");
  const Token token = NextToken();
  Value value{.kind = token.kind, .text = std::string(token.text), .integer = token.integer};
  while (value.elements.size() < token.elements) value.elements.push_back(Receive(depth + 1));
  return value;
}

Value Remote::TryCall(Words request) {
  Value result;
  Ask(std::move(request), [&](const Value& reply) { result = reply; });
  Drain();
  return result;
}

Value Remote::Call(Words request) {
  Value reply = TryCall(std::move(request));
  if (reply.kind == Value::Kind::kError) Fail(Quote(reply.text));
  return reply;
}

std::map<std::string, std::string> Remote::Info(const std::string& section) {
  std::map<std::string, std::string> fields;
  const Value reply = TryCall({"INFO", section});
  std::istringstream lines(reply.kind == Value::Kind::kError ? "" : reply.text);
  for (std::string line; std::getline(lines >> std::ws, line, '\r');) {
    if (const size_t colon = line.find(':'); colon != std::string::npos)
      fields[line.substr(0, colon)] = line.substr(colon + 1);
  }
  return fields;
}

// A line is "db0:keys=1,expires=0".
std::map<uint64_t, uint64_t> Remote::KeyCounts() {
  Call({"INFO", "keyspace"});  // A refusal must not pass for an empty server.
  std::map<uint64_t, uint64_t> counts;
  for (const auto& [name, figures] : Info("keyspace")) {
    const std::optional<uint64_t> db = name.starts_with("db") ? ParseUint64(name.substr(2)) : std::nullopt;
    const size_t first = figures.find('=') + 1;
    if (db) counts[*db] = ParseUint64(figures.substr(first, figures.find(',') - first)).value_or(0);
  }
  return counts;
}

void Remote::ScanKeys(absl::FunctionRef<bool(const Words&)> visit) {
  std::string cursor = "0";
  do {
    const Value page = Call({"SCAN", cursor, "COUNT", std::to_string(kRequestsInFlight)});
    cursor = ElementOf(page, 0).text;
    Words keys;
    for (const Value& key : ElementOf(page, 1).elements) keys.push_back(key.text);
    if (!visit(keys)) return;
  } while (cursor != "0");
}

const Value& ElementOf(const Value& array, size_t index) {
  if (index >= array.elements.size()) throw std::runtime_error("a server's reply is shorter than it should be");
  return array.elements[index];
}

const Value& FieldOf(const Value& pairs, std::string_view name) {
  for (size_t i = 0; i + 1 < pairs.elements.size(); i += 2) {
    if (pairs.elements[i].text == name) return pairs.elements[i + 1];
  }
  throw std::runtime_error(fmt::format("a server's reply lacks the field {}", name));
}

}  // namespace scoria
