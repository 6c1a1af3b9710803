#include <gmock/gmock.h>
#include <lzf.h>

#include <random>

#include "encoding/rdb/format.h"
#include "encoding/rdb/lzf.h"
#include "encoding/rdb/payload.h"
#include "storage/rdb/files.h"
#include "tests/support/check_store.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using namespace std::string_literals;

// Noise, with copies of earlier parts at every length and distance that LZF has.
std::string Compressible(size_t size) {
  std::minstd_rand random(size);
  std::string bytes;
  while (bytes.size() < size) {
    for (size_t left = 1 + random() % 40; left > 0; --left) bytes += static_cast<char>(random() >> 8);
    const size_t distance = 1 + random() % std::min<size_t>(bytes.size(), 2 << random() % 13);
    for (size_t left = random() % 300; left > 0; --left) bytes += bytes[bytes.size() - distance];
  }
  bytes.resize(size);
  return bytes;
}

std::string Compress(std::string_view bytes) {
  std::string compressed(bytes.size() + 100, '\0');
  compressed.resize(lzf_compress(bytes.data(), bytes.size(), compressed.data(), compressed.size()));
  return compressed;
}

std::string Inflate(std::string_view compressed, size_t size, size_t piece_bytes) {
  rdb::Inflater inflater(size);
  std::string bytes;
  for (size_t i = 0; i < compressed.size(); i += piece_bytes) bytes += inflater.Add(compressed.substr(i, piece_bytes));
  inflater.Finish();
  return bytes;
}

std::string Written(absl::FunctionRef<void(rdb::Output&)> write) {
  std::string bytes;
  rdb::Output out([&](std::string_view piece) { bytes += piece; });
  write(out);
  out.Flush();
  return bytes;
}

std::string AsPlain(std::string_view bytes) {
  return Written([&](rdb::Output& out) { out.String(bytes); });
}

std::string AsCompressed(std::string_view bytes) {
  const std::string compressed = Compress(bytes);
  return Written([&](rdb::Output& out) {
    out.U8(0xc3);
    out.Length(compressed.size());
    out.Length(bytes.size());
    out.Bytes(compressed);
  });
}

// With one string, named "k", and with no checksum yet.
std::string FileOf(const std::string& string) { return "REDIS0006\xfe\0\0\1k"s + string + "\xff"; }

TEST(Inflater, UndoesLiblzfWhereverItsInputIsCut) {
  for (const size_t size : {1, 40, 9000, 100'000}) {
    const std::string bytes = Compressible(size);
    for (const size_t piece_bytes : {1, 2, 33, 4096}) EXPECT_EQ(Inflate(Compress(bytes), size, piece_bytes), bytes);
  }
}

TEST(Inflater, RefusesAWrongLengthACutItemAndACopyFromBeforeTheStart) {
  EXPECT_EQ(Inflate("\0a\x20\0"s, 4, 1), "aaaa");
  EXPECT_THROW(Inflate("\0a\x20\0"s, 3, 1), CorruptData);
  EXPECT_THROW(Inflate("\0a\x20\0"s, 5, 1), CorruptData);
  EXPECT_THROW(Inflate("\0a\x20"s, 1, 1), CorruptData);
  EXPECT_THROW(Inflate("\0a\x20\1"s, 4, 1), CorruptData);
}

// The budget is the least there is, and a transaction that held more than a quarter of it would fail.
class RdbValues : public CommandTest {
 protected:
  RdbValues() : CommandTest("--maxmemory 32mb") {}

  void Load(const std::string& file) {
    rdb::Input in(file, limits_.memory.one_value());
    rdb::Load(server().store(), limits_, in, rdb::DueKeys::kLeftOut);
  }

  Value Restore(const std::string& body) {
    return Run({"RESTORE", "k", "0", rdb::SealPayload(body, rdb::kNewestVersion), "REPLACE"});
  }

  const Limits limits_{.memory = {MemoryBudget::kMinimum}, .max_string_bytes = 1 << 20};
  const std::string no_checksum_ = std::string(8, '\0');
};

TEST_F(RdbValues, AStringLargerThanMaxmemoryLoadsAndIsExportedAgain) {
  const std::string bytes = Compressible(MemoryBudget::kMinimum + 12'345);
  const std::string plain = FileOf(AsPlain(bytes));
  for (const std::string& file : {plain, FileOf(AsCompressed(bytes))}) {
    Run("DEL k");
    Load(file + no_checksum_);
    EXPECT_EQ(Run("STRLEN k"), Integer(std::ssize(bytes)));
    EXPECT_EQ(Run("GETRANGE k -5000 -1"), Bulk(bytes.substr(bytes.size() - 5000)));
    EXPECT_THAT(Run("GET k").text, testing::HasSubstr("that maxmemory allows"));
    rdb::Export(server().store(), limits_, directory() / "out.rdb");
    EXPECT_TRUE(ReadFile(directory() / "out.rdb").starts_with(plain));
  }
  EXPECT_THAT(CheckStore(server().store()), testing::IsEmpty());
}

TEST_F(RdbValues, AStreamThatWouldCrashAnOlderRedisGetsAVersionThatItRefuses) {
  const auto version_with = [&](const std::string& field, size_t value_bytes) {
    Run("DEL k");
    Run("XADD k * small entry");
    Run({"XADD", "k", "*", field, std::string(value_bytes, 'v')});
    const int in_payload = Run("DUMP k").text.end()[-10];
    const rdb::Exported exported = rdb::Export(server().store(), limits_, directory() / "out.rdb");
    EXPECT_EQ(exported.version, in_payload);
    EXPECT_THAT(exported.DescribeVersion(), testing::HasSubstr("the key \"k\" needs"));
    return in_payload;
  };
  for (const size_t bytes : {122, 16'377, 16'379, 2'097'145, 2'097'147})
    EXPECT_EQ(version_with("f", bytes), 9) << bytes;
  for (const size_t bytes : {16'378, 2'097'146}) EXPECT_EQ(version_with("f", bytes), 14) << bytes;
  EXPECT_EQ(version_with(std::string(16'378, 'f'), 1), 14);
}

TEST_F(RdbValues, FiltersComeBackWholeAndNoChangedPayloadSpoilsTheStore) {
  for (const std::string family : {"BF", "CF"}) {
    Run("DEL f");
    Run(family == "BF" ? "BF.RESERVE f 0.01 8" : "CF.RESERVE f 8");
    for (int i = 0; i < 30; ++i) Run(Words{family + ".ADD", "f", std::to_string(i)});
    const std::string body(rdb::OpenPayload(Run("DUMP f").text));
    ASSERT_EQ(Restore(body), Ok());
    EXPECT_EQ(Run(family + ".INFO k"), Run(family + ".INFO f"));
    for (int i = 0; i < 30; ++i) EXPECT_EQ(Run(Words{family + ".EXISTS", "k", std::to_string(i)}), Integer(1));
    for (size_t at = 0; at < body.size(); ++at) {
      std::string changed = body;
      changed[at] ^= 1 << at % 8;
      if (Restore(changed) != Ok()) continue;
      Run(family + ".ADD k more");
      ASSERT_THAT(CheckStore(server().store()), testing::IsEmpty()) << family << " at " << at;
    }
  }
}

TEST_F(RdbValues, ALongStringThatIsCutShortLeavesNoKeyAndNoRows) {
  const std::string file = FileOf(AsCompressed(Compressible(6 << 20)));
  EXPECT_THAT([&] { Load(file.substr(0, file.size() - 100)); },
              testing::ThrowsMessage<CorruptData>(testing::HasSubstr("in the key \"k\": it ends too soon")));
  EXPECT_EQ(Run("DBSIZE"), Integer(0));
  Run("COMPACT");
  EXPECT_EQ(RowsIn("string_chunks"), 0);
}

TEST_F(RdbValues, StringsAreRestoredWholeAtTheEdgesOfAPiece) {
  ASSERT_EQ(Restore("\0\0"s), Ok());
  EXPECT_EQ(Run("GET k"), Bulk(""));
  for (const size_t size : {8192, 8193, 65'535, 65'536, 65'537, 131'072}) {
    const std::string bytes = Compressible(size);
    for (const std::string& string : {AsPlain(bytes), AsCompressed(bytes)}) {
      ASSERT_EQ(Restore('\0' + string), Ok());
      EXPECT_EQ(Run("GET k"), Bulk(bytes));
    }
  }
}

}  // namespace
}  // namespace scoria
