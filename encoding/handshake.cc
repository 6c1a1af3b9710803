#include "encoding/handshake.h"

#include "encoding/replication.pb.h"

namespace scoria {

std::string Handshake::Encode() const {
  pb::Handshake message;
  message.set_oldest_format(oldest_format);
  message.set_databases(databases);
  message.set_record_version(record_version);
  message.set_shard_id(shard_id);
  return message.SerializeAsString();
}

std::optional<Handshake> Handshake::Decode(std::string_view bytes) {
  pb::Handshake message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return std::nullopt;
  return Handshake{.oldest_format = message.oldest_format(),
                   .databases = message.databases(),
                   .record_version = message.record_version(),
                   .shard_id = message.shard_id()};
}

}  // namespace scoria
