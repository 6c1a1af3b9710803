#include "server/digest.h"

#include <fmt/format.h>
#include <openssl/evp.h>

namespace scoria {
namespace {

std::string HexDigest(const EVP_MD* algorithm, std::string_view bytes) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest, &size, algorithm, nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute a digest");
  }
  return fmt::format("{:02x}", fmt::join(digest, digest + size, ""));
}

}  // namespace

std::string Sha1Hex(std::string_view bytes) { return HexDigest(EVP_sha1(), bytes); }
std::string Sha256Hex(std::string_view bytes) { return HexDigest(EVP_sha256(), bytes); }

}  // namespace scoria
