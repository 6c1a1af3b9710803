#pragma once

#include <memory>

struct ssl_ctx_st;

namespace scoria {

struct TlsConfig;

// OpenSSL's context for accepting connections. Reads the files that the settings name, and throws ConfigError.
std::shared_ptr<ssl_ctx_st> NewTlsContext(const TlsConfig& config);
// The same for making connections. The other side's certificate must come from one of the authorities.
std::shared_ptr<ssl_ctx_st> NewTlsClientContext(const TlsConfig& config);

}  // namespace scoria
