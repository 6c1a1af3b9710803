#include "server/net/loading.h"

#include <unistd.h>

#include <algorithm>

#include "base/log.h"
#include "base/progress.h"
#include "base/version.h"

namespace scoria {
namespace {

constexpr int64_t kUsBeforeFirstLine = 1'000'000;
constexpr int64_t kUsBetweenLines = 5'000'000;

double Fraction(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1));
}

}  // namespace

void Loading::Note(std::string_view stage, uint64_t done, uint64_t total) {
  if (stopped_) throw Stopped();
  const int64_t now_us = SteadyUs();
  const MutexLock lock(mutex_);
  if (stage != stage_) {
    stage_ = stage;
    stage_started_us_ = now_us;
    next_line_us_ = now_us + kUsBeforeFirstLine;
  }
  done_ = std::min(done, total);
  total_ = total;
  if (now_us < next_line_us_) return;
  next_line_us_ = now_us + kUsBetweenLines;
  Log(LogLevel::kNotice, "Still {}: {:.0f}% of {} MB", stage, 100 * Fraction(done_, total), total >> 20);
}

std::string Loading::Info() const {
  const MutexLock lock(mutex_);
  const double seconds = Fraction(SteadyUs() - stage_started_us_, 1'000'000);
  return fmt::format(
      "# Server\r\nredis_version:{}\r\nscoria_version:{}\r\nprocess_id:{}\r\n\r\n"
      "# Persistence\r\nloading:1\r\nasync_loading:0\r\nloading_stage:{}\r\nloading_start_time:{}\r\n"
      "loading_total_bytes:{}\r\nloading_loaded_bytes:{}\r\nloading_loaded_perc:{:.2f}\r\nloading_eta_seconds:{:.0f}"
      "\r\n",
      kRedisVersion, ScoriaVersion(), getpid(), stage_, started_ms_ / 1000, total_, done_,
      100 * Fraction(done_, total_), done_ == 0 ? 1 : seconds * Fraction(total_ - done_, done_));
}

}  // namespace scoria
