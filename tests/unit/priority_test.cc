#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/system.h"

namespace scoria {
namespace {

TEST(Priority, AThreadThatLowersItsOwnEveryNightStaysWhereItWent) {
  const int usual = getpriority(PRIO_PROCESS, getpid());
  const std::jthread backup([usual] {
    for (int night = 0; night < 7; ++night) LowerThreadPriority();
    EXPECT_EQ(getpriority(PRIO_PROCESS, gettid()), std::min(usual + 3, 19));
  });
}

}  // namespace
}  // namespace scoria
