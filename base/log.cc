#include "base/log.h"

#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/syslog_sink.h>
#include <spdlog/spdlog.h>

namespace scoria {
namespace {

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  using namespace spdlog::level;
  constexpr level_enum kLevels[] = {trace, debug, info, warn, off};
  return kLevels[static_cast<int>(level)];
}

}  // namespace

void OpenLog(const std::string& path) {
  if (!path.empty()) spdlog::set_default_logger(spdlog::basic_logger_mt("scoria", path));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %P %l: %v");
  spdlog::flush_on(spdlog::level::trace);
}

void AlsoLogToSyslog(const std::string& name, int facility) {
  const int code = facility == 0 ? LOG_USER : LOG_LOCAL0 + (facility - 1) * (LOG_LOCAL1 - LOG_LOCAL0);
  spdlog::default_logger()->sinks().push_back(
      std::make_shared<spdlog::sinks::syslog_sink_mt>(name, LOG_PID, code, false));
}

void SetLogLevel(LogLevel level) { spdlog::set_level(ToSpdlog(level)); }

void WriteLog(LogLevel level, std::string_view line) { spdlog::log(ToSpdlog(level), "{}", line); }

}  // namespace scoria
