#include "base/digest.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>

#include <stdexcept>

namespace scoria {
namespace {

std::string HexDigest(const EVP_MD* algorithm, std::string_view bytes) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest, &size, algorithm, nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute a digest");
  }
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest), size});
}

}  // namespace

std::string Md5Hex(std::string_view bytes) { return HexDigest(EVP_md5(), bytes); }

// Every EVAL comes here. Given EVP_sha1(), OpenSSL would search its providers each time.
std::string Sha1Hex(std::string_view bytes) {
  static const EVP_MD* const kSha1 = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  return HexDigest(kSha1, bytes);
}

std::string Sha256Hex(std::string_view bytes) { return HexDigest(EVP_sha256(), bytes); }

}  // namespace scoria
