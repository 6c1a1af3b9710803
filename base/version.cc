#include "base/version.h"

namespace scoria {

std::string_view ScoriaVersion() { return SCORIA_VERSION; }

}  // namespace scoria
