#pragma once

#include <memory>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace scoria {

// XXH3, 128 bits, of bytes that come a piece at a time. It names files in backups, so the function can never change.
class Checksum {
 public:
  static constexpr size_t kDigits = 32;

  Checksum();
  ~Checksum();

  void Add(std::string_view bytes);
  std::string Hex() const;

  static std::string Of(std::string_view bytes);
  static bool IsWellFormed(std::string_view hex);

 private:
  std::unique_ptr<XXH3_state_s> state_;
};

}  // namespace scoria
