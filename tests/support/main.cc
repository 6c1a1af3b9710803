#include <gtest/gtest.h>

#include "server/commands/families.h"

int main(int argc, char** argv) {
  scoria::InstallAllCommands();
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
