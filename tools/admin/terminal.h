#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoria {

// A Progress. It keeps one line of standard error up to date, if that is a terminal. After the first SIGINT or SIGTERM
// it throws, so that the job cleans up after itself; a second ends the process.
void ShowProgress(std::string_view stage, uint64_t done, uint64_t total);

// Each takes the place of the line of progress.
void PrintLine(std::string_view line);
void PrintError(std::string_view line);

}  // namespace scoria
