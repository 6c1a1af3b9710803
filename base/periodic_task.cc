#include "base/periodic_task.h"

#include <pthread.h>

#include <mutex>

#include "base/log.h"

namespace scoria {
namespace {

constexpr PeriodicTask::Pause kPauseAfterError = std::chrono::seconds(5);

}  // namespace

PeriodicTask::PeriodicTask(const char* name, std::function<Pause()> step)
    : thread_([name, step = std::move(step)](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), name);
        std::mutex mutex;
        std::condition_variable_any stopped;
        std::unique_lock lock(mutex);
        while (!stop.stop_requested()) {
          Pause pause = kPauseAfterError;
          try {
            pause = step();
          } catch (const std::exception& error) {
            Log(LogLevel::kWarning, "The {} failed, and will try again: {}", name, error.what());
          }
          stopped.wait_for(lock, stop, pause, [] { return false; });
        }
      }) {}

}  // namespace scoria
