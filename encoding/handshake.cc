#include "encoding/handshake.h"

#include "encoding/replication.pb.h"

namespace scoria {

std::string Handshake::Encode() const {
  pb::Handshake message;
  message.set_format_version(format_version);
  message.set_databases(databases);
  return message.SerializeAsString();
}

std::optional<Handshake> Handshake::Decode(std::string_view bytes) {
  pb::Handshake message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return std::nullopt;
  return Handshake{.format_version = message.format_version(), .databases = message.databases()};
}

}  // namespace scoria
