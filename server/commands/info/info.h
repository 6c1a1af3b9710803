#pragma once

#include <string>

#include "protocol/request.h"

namespace scoria {

struct Call;

// The text of INFO for these sections, or for the usual ones if none is named. Never waits for the disk.
std::string InfoText(Call& call, Request sections);

}  // namespace scoria
