#include "base/log.h"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/syslog_sink.h>
#include <spdlog/spdlog.h>

#include <filesystem>
#include <fstream>
#include <system_error>

#include "base/text.h"

namespace scoria {
namespace {

// Opens the file for each line, as Redis does, so that rotating it needs no signal.
class FileSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit FileSink(std::string path) : path_(std::move(path)) {
    if (!Open()) throw std::system_error(errno, std::generic_category(), "cannot open the log " + Quote(path_));
  }

 private:
  std::ofstream Open() const { return std::ofstream(path_, std::ios::app); }

  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    Open().write(line.data(), static_cast<std::streamsize>(line.size()));
  }
  void flush_() override {}

  const std::string path_;
};

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  using namespace spdlog::level;
  constexpr level_enum kLevels[] = {trace, debug, info, warn, off};
  return kLevels[static_cast<int>(level)];
}

}  // namespace

void OpenLog(const std::string& path) {
  if (!path.empty()) {
    if (const auto folder = std::filesystem::path(path).parent_path(); !folder.empty()) create_directories(folder);
    spdlog::set_default_logger(spdlog::synchronous_factory::create<FileSink>("scoria", path));
  }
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
