#include <gmock/gmock.h>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

using DebugTest = CommandTest;

TEST_F(DebugTest, IsOffUnlessTheServerStartsWithIt) {
  const auto from_afar = [&] { return LocalClient(server(), /*is_local=*/false).Run("DEBUG SLEEP 0").text; };
  EXPECT_THAT(Run("DEBUG SLEEP 0").text, HasSubstr("ERR DEBUG command not allowed"));
  EXPECT_EQ(Run("CONFIG SET enable-debug-command yes").kind, Value::Kind::kError);
  Reopen("--protected-mode no --enable-debug-command local");
  EXPECT_EQ(Run("DEBUG SLEEP 0"), Ok());
  EXPECT_THAT(from_afar(), HasSubstr("ERR DEBUG command not allowed"));
  Reopen("--protected-mode no --enable-debug-command yes");
  EXPECT_EQ(from_afar(), "OK");
}

TEST_F(DebugTest, DoesWhatItOffersAndRefusesTheRest) {
  Reopen("--enable-debug-command yes");
  Run("SET key:1 mine");
  EXPECT_EQ(Run("DEBUG POPULATE 3"), Ok());
  EXPECT_EQ(Run("DEBUG POPULATE 1 long 9"), Ok());
  EXPECT_EQ(Run("MGET key:1 key:2 long:0"), BulkArray({"mine", "value:2", "value:0\0\0"s}));
  EXPECT_THAT(Run("DEBUG OBJECT key:1").text, HasSubstr(" encoding:embstr "));
  EXPECT_EQ(Run("DEBUG OBJECT nothing"), Err("ERR no such key"));
  EXPECT_EQ(Run("DEBUG ERROR \"OOPS two\\nlines\""), Err("OOPS two lines"));
  EXPECT_EQ(Run("DEBUG SLEEP inf"), Err("ERR the time must be from 0 to a day"));
  EXPECT_EQ(Run("DEBUG RELOAD"),
            Err("ERR unknown subcommand or wrong number of arguments for 'RELOAD'. Try DEBUG HELP."));
}

TEST_F(DebugTest, HyperLogLogShowsItsRegisters) {
  Run("PFADD h a");
  const Value registers = Run("PFDEBUG GETREG h");
  ASSERT_EQ(registers.elements.size(), 16384U);
  EXPECT_EQ(registers.elements[12711], Integer(2));
  EXPECT_EQ(Run("PFDEBUG ENCODING h"), Status("dense"));
  EXPECT_EQ(Run("PFSELFTEST"), Ok());
}

}  // namespace
}  // namespace scoria
