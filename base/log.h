// The process's log. Pass any bytes that came from a user through Quote.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace scoria {

enum class LogLevel { kDebug, kVerbose, kNotice, kWarning, kNothing };

// Appends to `path`, or writes to standard output if it is empty. Call it before starting any thread.
void OpenLog(const std::string& path);
// The facility is 0 for `user`, and from 1 for `local0` onwards.
void AlsoLogToSyslog(const std::string& name, int facility);
void SetLogLevel(LogLevel level);

void WriteLog(LogLevel level, std::string_view line);

template <typename... Args>
void Log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  WriteLog(level, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace scoria
