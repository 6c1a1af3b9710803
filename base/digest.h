#pragma once

#include <string>
#include <string_view>

namespace scoria {

// In lower-case hexadecimal.
std::string Md5Hex(std::string_view bytes);
std::string Sha1Hex(std::string_view bytes);
std::string Sha256Hex(std::string_view bytes);

}  // namespace scoria
