#include <fmt/core.h>
#include <sys/mount.h>

#include "base/checksum.h"
#include "base/text.h"
#include "storage/backup/backup_service.h"
#include "storage/rocks/data_directory.h"
#include "tests/backup/backup_test.h"
#include "tests/support/process.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class RepositoryTest : public BackupTest {
 protected:
  std::string PathOf(std::string_view name) const { return fmt::format("{}/{}", options_.location, name); }

  fs::path LiveFile(std::string_view part_of_name) const {
    const std::vector<fs::path> files = FilesIn(directory() / "rocksdb");
    return *std::ranges::find_if(
        files, [&](const fs::path& file) { return file.filename().string().find(part_of_name) != std::string::npos; });
  }

  void ExpectOtherStoreRefused() {
    const FakeClock clock;
    TestServer other(clock, "--backup-keep 1 --backup-dir " + Quote(options_.location));
    Repository repository = Open(Repository::Access::kWrite);
    const std::string checkpoint = LocalClient(*other).Run("CHECKPOINT CREATE").text;
    EXPECT_THAT([&] { BackUp(repository, {checkpoint, NowUs(), /*keep=*/1}); }, Fails("the backups of another store"));
  }
};

TEST_F(RepositoryTest, CopiesOnlyWhatItLacksAndPrunesWhatNoBackupHas) {
  Fill(300);
  Run("SET k first");
  const BackupResult first = Add();
  EXPECT_EQ(first.copied_bytes, first.bytes);
  Run("SET k second");
  EXPECT_LT(Add().copied_bytes, 30'000);
  EXPECT_EQ(AskBackup(1), Bulk("first"));
  Run("FLUSHALL");
  Run("COMPACT");
  Add(/*keep=*/1);
  EXPECT_THAT(Open().Ids(), ElementsAre(3));
  EXPECT_LT(fs::file_size(FilesIn(PathOf("files")).front()), 300'000);
  EXPECT_EQ(AskBackup(3), Nil());
  EXPECT_THAT([&] { AskBackup(1); }, Fails("has no backup 1"));
}

TEST_F(RepositoryTest, ADamagedLiveTableIsNotStoredAndNothingIsPruned) {
  Run("SET k good");
  Add();
  Add();
  Fill(100);
  Run("BGREWRITEAOF");
  const fs::path table = LiveFile(".sst");
  const size_t size = fs::file_size(table);
  for (const size_t at : {size_t{0}, size / 2, size - 1200, size - 600, size - 50, size - 1}) {
    FlipBit(table, at);
    EXPECT_THAT([&] { Add(/*keep=*/1); }, Fails(table.filename())) << at;
    FlipBit(table, at);
  }
  EXPECT_THAT(Open().Ids(), ElementsAre(1, 2));
}

TEST_F(RepositoryTest, AManifestThatCannotBeLookedAtKeepsItsFiles) {
  Run("SET k first");
  Add();
  Run("SET k second");
  Run("COMPACT");
  Add();
  const TempDirectory aside;
  fs::rename(PathOf("backups/1"), aside / "1");
  fs::create_symlink("1", PathOf("backups/1"));  // To itself, which fails as a sick disk would.
  EXPECT_THAT([&] { Add(/*keep=*/7); }, Fails("cannot list"));
  fs::rename(aside / "1", PathOf("backups/1"));
  EXPECT_EQ(AskBackup(1), Bulk("first"));
}

TEST_F(RepositoryTest, ATableThatIsKnownIsNotReadAgain) {
  Fill(100);
  Add();
  FlipBit(LiveFile(".sst"), 10);
  Add(/*keep=*/1);
  EXPECT_EQ(AskBackup(2, "GET filler0"), Bulk(Noise(1000, 0)));
}

TEST_F(RepositoryTest, NoDamageToTheLiveManifestPassesForABackup) {
  Run("SET k v");
  Add();
  const fs::path manifest = LiveFile("MANIFEST");
  const size_t size = fs::file_size(manifest);
  for (size_t at = size - 330; at < size; ++at) {
    FlipBit(manifest, at);
    EXPECT_THROW(Add(/*keep=*/1), std::runtime_error) << at << " of " << size;
    FlipBit(manifest, at);
  }
  EXPECT_THAT(Open().Ids(), ElementsAre(1));
}

TEST_F(RepositoryTest, AStoredFileThatHasChangedIsReplacedRatherThanShared) {
  Fill(100);
  Add();
  FlipBit(FilesIn(PathOf("files")).front(), 10);
  EXPECT_GT(Add().copied_bytes, 100'000);
  EXPECT_THAT(Verified().problems, IsEmpty());
}

TEST_F(RepositoryTest, ABackupThatIsDamagedDoesNotCountAsKept) {
  for (const char* const value : {"first", "second", "third"}) {
    Run(Words{"SET", "k", value});
    Run("COMPACT");
    Add();
  }
  WriteFile(PathOf("backups/3"), "");
  const BackupManifest second = Open().Manifest(2);
  FlipBit(
      PathOf(
          "files/" +
          std::ranges::find_if(second.files, [](auto& file) { return file.name.starts_with("MANIFEST"); })->checksum),
      0);
  EXPECT_THAT(Verified().problems, ElementsAre(StartsWith("backup 3: its manifest"), StartsWith("backup 2: ")));
  EXPECT_THAT(Add(/*keep=*/2).unpruned, HasSubstr("backup 3: its manifest is damaged"));
  EXPECT_EQ(AskBackup(1), Bulk("first"));
  Add(/*keep=*/2);
  EXPECT_THAT(Open().Ids(), ElementsAre(4, 5));
  EXPECT_THAT(Verified().problems, IsEmpty());
  EXPECT_THAT(Open().Damaged(), IsEmpty());
}

TEST_F(RepositoryTest, ABackupOrARestoreThatIsStoppedHarmsNothingAndResumes) {
  options_.transfer.at_once = 1;
  Run("SET k first");
  Add();
  for (int table = 0; table < 2; ++table) Fill(100), Run("BGREWRITEAOF");
  const auto stop_late = [](std::string_view, uint64_t done, uint64_t) {
    if (done > 150'000) throw Stopped();
  };
  EXPECT_THROW(Add(/*keep=*/1, stop_late), Stopped);
  EXPECT_EQ(AskBackup(1), Bulk("first"));
  EXPECT_LT(Add(/*keep=*/1).copied_bytes, 150'000);

  const TempDirectory target;
  EXPECT_THROW(Restore(Open(), {.base = {2}}, target.path(), stop_late), Stopped);
  EXPECT_FALSE(DataDirectory::HoldsData(target.path()));
  fs::remove(PathOf("files/" + Checksum::Of(ReadFile(std::ranges::min(FilesIn(target / ".scoria-restore"))))));
  Restore(Open(), {.base = {2}}, target.path());
  EXPECT_EQ(AskCopy(target.path(), "DBSIZE"), Integer(201));
}

TEST_F(RepositoryTest, RefusesAnotherStoreButNotARestoredCopy) {
  Add();
  ExpectOtherStoreRefused();
  const TempDirectory copy;
  Restore(Open(), {.base = {1}}, copy.path());
  Reopen("--dir " + Quote(copy.path()));
  EXPECT_EQ(Add().id, 2);
  Reopen();
}

TEST_F(RepositoryTest, ARepositoryOfTheFirstReleaseKeepsItsOwnerAndTakesNewBackups) {
  const std::string archive = SourcePath("tests/storage/frozen/format-1.tar.gz");
  ASSERT_EQ(Process({"tar", "--extract", "--file", archive, "--directory", elsewhere_.path()}).Wait(), 0);
  options_.location = elsewhere_ / "backups";
  ExpectOtherStoreRefused();
  Reopen("--dir " + Quote(elsewhere_ / "data"));
  const BackupResult result = Add();
  EXPECT_LT(result.copied_bytes, result.bytes);
  EXPECT_EQ(AskBackup(1, "GET logged"), Nil());
  Add(/*keep=*/2);
  EXPECT_EQ(AskBackup(2, "GET logged"), Bulk("only"));
  EXPECT_THAT(Verified().problems, IsEmpty());
  Reopen();
}

TEST_F(RepositoryTest, AFullRepositoryMakesRoomFromItsSurplusOnly) {
  // A mount of the test's own, which nobody else sees and which ends with the process.
  const std::string disk = elsewhere_ / "disk";
  fs::create_directory(disk);
  if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=4m") != 0) {
    GTEST_SKIP() << "this process may not mount a small disk";
  }
  options_.location = disk;
  const auto rewrite = [&](int values) { Run("FLUSHALL"), Fill(values), Run("COMPACT"); };
  for (int night = 0; night < 3; ++night) rewrite(1000), Add();
  rewrite(1000);
  EXPECT_THAT([&] { Add(/*keep=*/3); }, Fails("there is no room"));
  EXPECT_THAT(Open().Ids(), ElementsAre(1, 2, 3));
  EXPECT_GT(fs::space(disk).available, 200'000);
  EXPECT_EQ(Add(/*keep=*/1).id, 4);
  EXPECT_THAT(Open().Ids(), ElementsAre(4));
  EXPECT_EQ(AskBackup(4, "DBSIZE"), Integer(1000));
  umount2(disk.c_str(), MNT_DETACH);
}

TEST_F(RepositoryTest, HasOneWriterAndIsNotPrunedUnderAReader) {
  Add();
  {
    const Repository writer = Open(Repository::Access::kWrite);
    EXPECT_THAT([&] { Add(); }, Fails("in use"));
    EXPECT_EQ(AskBackup(1), Nil());
  }
  const Repository reader = Open();
  EXPECT_THAT(Add(/*keep=*/1).unpruned, HasSubstr("is reading the repository"));
  EXPECT_THAT(reader.Ids(), ElementsAre(1, 2));
}

TEST_F(RepositoryTest, ManifestsHaveTheDocumentedFormat) {
  const std::string of_nothing = "99aa06d3014798d86001c324468d497f";
  const std::string message =
      "\x08\x02\x10\xac\x02\x1a\x2b\x0a\x07"
      "CURRENT\x1a\x20" +
      of_nothing;
  EXPECT_EQ((BackupManifest{.time_ms = 300, .files = {{"CURRENT", 0, of_nothing}}}.Encode()),
            message + Checksum::Of(message));
  Add();
  WriteFile(PathOf("backups/1"), BackupManifest{.files = {{"../escaped", 0, of_nothing}}}.Encode());
  EXPECT_THAT([&] { AskBackup(1); }, Fails("a bad entry"));
  WriteFile(PathOf("backups/1"), "\x08\x03" + Checksum::Of("\x08\x03"));
  EXPECT_THAT([&] { AskBackup(1); }, Fails("has format 3"));
  EXPECT_THAT([&] { Add(/*keep=*/1); }, Fails("has format 3"));
}

class DamageTest : public RepositoryTest, public testing::WithParamInterface<bool> {};

TEST_P(DamageTest, VerifyAndRestoreCatchAChangedByteACutAndASwap) {
  if (GetParam()) Encrypt();
  Fill(150);
  Add();
  const std::vector<fs::path> files = FilesIn(PathOf("files"));
  for (const fs::path& path : {files[0], fs::path(PathOf("backups/1"))}) {
    const std::string whole = ReadFile(path);
    Words versions = {ReadFile(files[1]), whole + 'x'};
    // 65,585 is the end of the first encrypted chunk.
    for (const size_t at : {size_t{0}, size_t{10}, size_t{32}, size_t{65'585} % whole.size(), whole.size() - 1}) {
      versions.push_back(whole.substr(0, at));
      versions.emplace_back(whole)[at] ^= 1;
    }
    for (const std::string& damaged : versions) {
      WriteFile(path, damaged);
      EXPECT_THAT(Verified().problems, ElementsAre(StartsWith("backup 1: ")));
      const TempDirectory target;
      EXPECT_THROW(Restore(Open(), {.base = {1}}, target.path()), CorruptData);
      EXPECT_FALSE(DataDirectory::HoldsData(target.path()));
    }
    WriteFile(path, whole);
  }
  EXPECT_THAT(Verified().problems, IsEmpty());
  fs::remove(files[0]);
  EXPECT_THAT(Verified().problems, ElementsAre(HasSubstr("is missing")));
}

INSTANTIATE_TEST_SUITE_P(PlainAndEncrypted, DamageTest, testing::Bool());

TEST_F(RepositoryTest, AnEncryptedOneShowsNothingAndNoticesASwapOfManifests) {
  Encrypt();
  Restart("--backup-archive-hours 1");
  Run("SET k top-secret");
  Add();
  Run("SET k2 top-secret");
  service().Archive();
  Add();
  const std::string plain_name = Checksum::Of(ReadFile(directory() / "rocksdb/CURRENT"));
  for (const fs::path& path : fs::recursive_directory_iterator(options_.location)) {
    if (!fs::is_regular_file(path) || path.filename() == "encrypted") continue;
    EXPECT_THAT(ReadFile(path), AllOf(StartsWith("SCORIAE1"), Not(testing::ContainsRegex("top-secret|MANIFEST"))));
    EXPECT_NE(path.filename(), plain_name);
  }
  EXPECT_EQ(AskBackup(1), Bulk("top-secret"));
  WriteFile(PathOf("backups/2"), ReadFile(PathOf("backups/1")));
  EXPECT_THAT([&] { AskBackup(2); }, Fails("swapped"));
}

TEST_F(RepositoryTest, AMissingWrongOrNeedlessKeyIsRefusedByName) {
  Encrypt();
  Add();
  const std::string key = options_.key_file;
  EXPECT_EQ(fs::status(key).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT([&] { BackupKey::Generate(key); }, Fails("File exists"));
  BackupKey::Generate(options_.key_file = elsewhere_ / "other");
  EXPECT_THAT([&] { Add(); }, Fails("other\" holds the wrong key"));
  for (const bool has_marker : {true, false}) {
    if (!has_marker) fs::remove(PathOf("encrypted"));
    options_.key_file = elsewhere_ / "other";
    EXPECT_THROW(Add(), std::runtime_error);
    options_.key_file = "";
    EXPECT_THAT([&] { Add(); }, Fails("is encrypted: give its key"));
    EXPECT_THAT([&] { Open(Repository::Access::kAppend); }, Fails("is encrypted: give its key"));
  }
  options_.key_file = key;
  EXPECT_EQ(Add().id, 2);

  options_ = {.location = elsewhere_ / "plain"};
  Add();
  options_.key_file = key;
  EXPECT_THAT([&] { Add(); }, Fails("is not encrypted"));
}

TEST_F(RepositoryTest, AKeyFileMayHaveBeenThroughAnEditor) {
  const std::string path = elsewhere_ / "key";
  const std::string id = BackupKey::Generate(path).id();
  const std::string digits = ReadFile(path).substr(0, 64);
  for (const std::string& text :
       {digits, "\xef\xbb\xbf" + digits + "\r\n", "# backups\n\n\t" + Uppercase(digits) + " \n", Quote(digits)}) {
    WriteFile(path, text);
    EXPECT_EQ(BackupKey::Load(path).id(), id);
  }
  for (const std::string& text :
       {"\n" + digits.substr(2), "\n" + digits + "00", fmt::format("{0}\n{0}", digits), "\nx" + digits.substr(1)}) {
    WriteFile(path, text);
    EXPECT_THAT([&] { BackupKey::Load(path); }, Fails("line 2: a key file is"));
  }
}

}  // namespace
}  // namespace scoria
