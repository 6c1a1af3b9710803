#include "tools/admin/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "base/progress.h"

namespace scoria {
namespace {

std::atomic<bool> interrupted = false;
std::string shown;

// Until a job reports progress, nothing would notice the flag, and so the signals keep their usual effect.
bool CatchInterrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  return sigaction(SIGINT, &action, nullptr) == 0 && sigaction(SIGTERM, &action, nullptr) == 0;
}

void Show(std::string line) {
  if (line == shown) return;
  shown = std::move(line);
  fmt::print(stderr, "\r\033[K{}", shown);
}

}  // namespace

void ShowProgress(std::string_view stage, uint64_t done, uint64_t total) {
  static const bool catching = CatchInterrupts();
  static const bool on_terminal = isatty(STDERR_FILENO) == 1;
  if (catching && interrupted) throw Stopped();
  if (on_terminal) Show(fmt::format("{}: {}%", stage, 100 * done / std::max({total, done, uint64_t{1}})));
}

void PrintLine(std::string_view line) {
  Show("");
  fmt::print("{}\n", line);
}

void PrintError(std::string_view line) {
  Show("");
  fmt::print(stderr, "scoria-admin: {}\n", line);
}

}  // namespace scoria
