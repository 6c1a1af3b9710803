#include "base/periodic_task.h"

#include <pthread.h>

#include "base/errors.h"
#include "base/log.h"
#include "base/mutex.h"

namespace scoria {
namespace {

constexpr PeriodicTask::Pause kPauseAfterError = std::chrono::seconds(5);
constexpr PeriodicTask::Pause kPauseWhileRowsAreReplaced(50);

}  // namespace

PeriodicTask::PeriodicTask(const char* name, std::function<Pause()> step)
    : thread_([name, step = std::move(step)](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), name);
        while (!stop.stop_requested()) {
          Pause pause = kPauseAfterError;
          try {
            pause = step();
          } catch (const Superseded&) {
            pause = kPauseWhileRowsAreReplaced;
          } catch (const std::exception& error) {
            Log(LogLevel::kWarning, "The {} failed, and will try again: {}", name, error.what());
          }
          SleepUnlessStopped(pause, stop);
        }
      }) {}

}  // namespace scoria
