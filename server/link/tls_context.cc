#include "server/link/tls_context.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include "server/config/setting_values.h"

namespace scoria {
namespace {

void Check(bool succeeded, std::string_view setting) {
  if (succeeded) return;
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  const char* const reason = ERR_reason_error_string(code);
  throw ConfigError(fmt::format("cannot use '{}': {}", setting,
                                ERR_SYSTEM_ERROR(code) ? std::generic_category().message(ERR_GET_REASON(code))
                                : reason != nullptr    ? reason
                                                       : "it is not valid"));
}

const char* OrNull(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

void SetProtocols(SSL_CTX* context, const std::vector<std::string>& names) {
  constexpr std::string_view kNames[] = {"tlsv1", "tlsv1.1", "tlsv1.2", "tlsv1.3"};
  constexpr uint64_t kSwitches[] = {SSL_OP_NO_TLSv1, SSL_OP_NO_TLSv1_1, SSL_OP_NO_TLSv1_2, SSL_OP_NO_TLSv1_3};
  uint64_t forbidden = names.empty() ? SSL_OP_NO_SSLv3 | kSwitches[0] | kSwitches[1] : SSL_OP_NO_SSL_MASK;
  for (const std::string& name : names) forbidden &= ~kSwitches[ParseChoiceSetting(name, kNames)];
  SSL_CTX_set_options(context, forbidden);
}

// `prefix` starts the names of the three settings.
void LoadIdentity(SSL_CTX* context, const std::string& prefix, const std::string& cert_file,
                  const std::string& key_file, const std::string& passphrase) {
  Check(SSL_CTX_use_certificate_chain_file(context, cert_file.c_str()) == 1, prefix + "cert-file");
  SSL_CTX_set_default_passwd_cb_userdata(context, const_cast<char*>(passphrase.c_str()));
  const int loaded = SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM);
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
  Check(loaded == 1, prefix + "key-file");
  // Loading compares a key only with a certificate of its own algorithm.
  Check(SSL_CTX_check_private_key(context) == 1, prefix + "key-file");
}

void SetDhParameters(SSL_CTX* context, const TlsConfig& config) {
  if (config.dh_params_file.empty()) {
    SSL_CTX_set_dh_auto(context, 1);
    return;
  }
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(config.dh_params_file.c_str(), "r"), BIO_free);
  EVP_PKEY* const parameters = file ? PEM_read_bio_Parameters(file.get(), nullptr) : nullptr;
  const bool taken = parameters != nullptr && SSL_CTX_set0_tmp_dh_pkey(context, parameters) == 1;
  if (!taken) EVP_PKEY_free(parameters);
  Check(taken, "tls-dh-params-file");
}

void LoadAuthorities(SSL_CTX* context, const TlsConfig& config, std::string_view needed_by) {
  if (config.ca_cert_file.empty() && config.ca_cert_dir.empty()) {
    throw ConfigError(fmt::format("'{}' needs 'tls-ca-cert-file' or 'tls-ca-cert-dir'", needed_by));
  }
  Check(SSL_CTX_load_verify_locations(context, OrNull(config.ca_cert_file), OrNull(config.ca_cert_dir)) == 1,
        "tls-ca-cert-file");
}

void SetClientVerification(SSL_CTX* context, const TlsConfig& config) {
  if (config.auth_clients == TlsConfig::ClientCertificates::kNotAsked) return;
  LoadAuthorities(context, config, "tls-auth-clients");
  const bool required = config.auth_clients == TlsConfig::ClientCertificates::kRequired;
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), nullptr);
}

void SetSessionCache(SSL_CTX* context, const TlsConfig& config) {
  constexpr unsigned char kId[] = "scoria";
  SSL_CTX_set_session_id_context(context, kId, sizeof kId);
  SSL_CTX_set_session_cache_mode(context, config.session_caching ? SSL_SESS_CACHE_SERVER : SSL_SESS_CACHE_OFF);
  SSL_CTX_sess_set_cache_size(context, config.session_cache_size);
  SSL_CTX_set_timeout(context, config.session_cache_timeout_s);
  if (!config.session_caching) SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
}

std::shared_ptr<SSL_CTX> NewContext(const SSL_METHOD* method, const TlsConfig& config) {
  ERR_clear_error();  // Check reports the oldest error of this thread, which may be a connection's.
  std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(method), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  Check(context != nullptr, "tls-port");
  SetProtocols(context, config.protocols);
  Check(config.ciphers.empty() || SSL_CTX_set_cipher_list(context, config.ciphers.c_str()) == 1, "tls-ciphers");
  Check(config.ciphersuites.empty() || SSL_CTX_set_ciphersuites(context, config.ciphersuites.c_str()) == 1,
        "tls-ciphersuites");
  return owner;
}

}  // namespace

std::shared_ptr<ssl_ctx_st> NewTlsContext(const TlsConfig& config) {
  std::shared_ptr<SSL_CTX> context = NewContext(TLS_server_method(), config);
  LoadIdentity(context.get(), "tls-", config.cert_file, config.key_file, config.key_file_pass);
  SetDhParameters(context.get(), config);
  SetClientVerification(context.get(), config);
  SetSessionCache(context.get(), config);
  if (config.prefer_server_ciphers) SSL_CTX_set_options(context.get(), SSL_OP_CIPHER_SERVER_PREFERENCE);
  return context;
}

std::shared_ptr<ssl_ctx_st> NewTlsClientContext(const TlsConfig& config) {
  std::shared_ptr<SSL_CTX> context = NewContext(TLS_client_method(), config);
  if (!config.client_cert_file.empty()) {
    LoadIdentity(context.get(), "tls-client-", config.client_cert_file, config.client_key_file,
                 config.client_key_file_pass);
  } else if (!config.cert_file.empty()) {
    LoadIdentity(context.get(), "tls-", config.cert_file, config.key_file, config.key_file_pass);
  }
  LoadAuthorities(context.get(), config, "tls-replication");
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  return context;
}

}  // namespace scoria
