#include "encoding/rdb/payload.h"

#include "encoding/rdb/format.h"
#include "encoding/rdb/io.h"

namespace scoria::rdb {
namespace {

constexpr size_t kVersionBytes = 2;
constexpr size_t kChecksumBytes = kPayloadTrailerBytes - kVersionBytes;

uint64_t CrcOf(std::string_view bytes) {
  Crc crc;
  crc.Add(bytes);
  return crc.value();
}

}  // namespace

std::string SealPayload(std::string body, uint64_t version) {
  AppendLittleEndian(body, version, kVersionBytes);
  AppendLittleEndian(body, CrcOf(body), kChecksumBytes);
  return body;
}

std::string_view OpenPayload(std::string_view payload) {
  const size_t body_size = payload.size() - kPayloadTrailerBytes;
  Require(body_size < payload.size() && IsKnownVersion(VersionOfPayload(payload)) &&
              LittleEndian(payload.substr(body_size + kVersionBytes)) ==
                  CrcOf(payload.substr(0, body_size + kVersionBytes)),
          "DUMP payload version or checksum are wrong");
  return payload.substr(0, body_size);
}

uint64_t VersionOfPayload(std::string_view payload) {
  return LittleEndian(payload.substr(payload.size() - kPayloadTrailerBytes, kVersionBytes));
}

std::string EncodeFunctionPayload(const std::vector<std::string_view>& sources) {
  std::string body;
  Output out([&](std::string_view piece) { body += piece; });
  for (const std::string_view source : sources) {
    out.U8(Opcode::kFunction);
    out.String(source);
  }
  out.Flush();
  return SealPayload(std::move(body), kFirstVersionWithFunctions);
}

std::vector<std::string> DecodeFunctionPayload(std::string_view payload, size_t max_bytes) {
  std::vector<std::string> sources;
  size_t bytes = 0;
  for (Input in(OpenPayload(payload), max_bytes); !in.AtEnd();) {
    Require(Opcode{in.U8()} == Opcode::kFunction, "given type is not a function");
    bytes += sizeof(std::string) + sources.emplace_back(in.String()).size();
    Require(bytes <= max_bytes, "it holds more than maxmemory allows");
  }
  return sources;
}

}  // namespace scoria::rdb
