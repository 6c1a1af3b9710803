#include <fmt/core.h>

#include "base/text.h"
#include "storage/backup/aws_settings.h"
#include "storage/backup/backup_service.h"
#include "storage/backup/s3_client.h"
#include "storage/backup/s3_store.h"
#include "tests/backup/backup_test.h"
#include "tests/support/s3_server.h"

namespace scoria {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Fault = FaultyProxy::Fault;
using Kind = S3Server::Kind;
using LockKind = ObjectStore::LockKind;

class S3Test : public BackupTest, public testing::WithParamInterface<Kind> {
 protected:
  void SetUp() override {
    if (!S3Server::IsInstalled(GetParam())) GTEST_SKIP() << "SCORIA_TEST_MINIO or SCORIA_TEST_RCLONE names no server";
    s3_.emplace(GetParam());
    options_.location = std::string(S3Server::kBucket) + "/odd prefix/é+&=?%20";
    options_.transfer.first_pause = 1ms;
  }

  S3Location location() const { return *ParseS3Location(options_.location); }
  std::unique_ptr<ObjectStore> OpenStore() const { return OpenS3Store(location(), options_.transfer); }

  static void Put(ObjectStore& store, const std::string& name, std::string_view bytes) {
    store.Write(name, [&](PieceVisitor write) { write(bytes); });
  }

  static std::string Get(ObjectStore& store, const std::string& name) {
    std::string bytes;
    return store.Read(name, [&](std::string_view piece) { bytes += piece; }) ? bytes : "(missing)";
  }

  std::optional<S3Server> s3_;
};

TEST_P(S3Test, BacksUpSharesMendsPrunesAndRestores) {
  if (GetParam() == Kind::kRclone) Encrypt();
  FaultyProxy proxy(*s3_);
  Fill(300);
  Run("SET k first");
  Add();

  int downloads = 0;
  proxy.Choose([&](const std::string& line) {
    downloads += line.starts_with("GET") && line.find("/files/") != std::string::npos;
    return Fault::kNone;
  });
  Run("SET k second");
  EXPECT_LT(Add().copied_bytes, 30'000);
  EXPECT_EQ(downloads, 0);
  EXPECT_EQ(AskBackup(1), Bulk("first"));

  // Damage that the store owns up to, by a new etag; and then damage that only a verification has seen.
  const std::unique_ptr<ObjectStore> store = OpenStore();
  const std::string name = std::ranges::max(store->List("files"), {}, &ObjectStore::Entry::size).name;
  std::string bytes = Get(*store, "files/" + name);
  bytes[100] ^= 1;
  Put(*store, "files/" + name, bytes);
  EXPECT_GT(Add().copied_bytes, 300'000);
  Put(*store, "files/" + name, bytes);
  {
    Repository repository = Open(Repository::Access::kWrite);
    BackupManifest manifest = repository.Manifest(3);
    const Repository::StoredFiles stored = repository.Files();
    for (BackupFile& file : manifest.files) file.etag = stored.at(repository.NameOf(file)).etag;
    repository.Publish(manifest);
  }
  EXPECT_THAT(Verified().problems, ElementsAre(testing::StartsWith("backup 1, 2, 3, 4: ")));
  EXPECT_GT(Add(/*keep=*/1).copied_bytes, 300'000);

  EXPECT_THAT(Verified().problems, IsEmpty());
  EXPECT_THAT(Open().Ids(), ElementsAre(5));
  EXPECT_EQ(store->List("files").size(), Open().Manifest(5).files.size());
  EXPECT_THAT(store->List("locks"), IsEmpty());
  EXPECT_EQ(AskBackup(5), Bulk("second"));
}

TEST_P(S3Test, ADamagedCopyDoesNotPassForTheUploadThatWasToMendIt) {
  Restart("--maxmemory 1gb");
  FaultyProxy proxy(*s3_);
  Fill(100, 100'000);
  Run("COMPACT");
  Add();
  const std::unique_ptr<ObjectStore> store = OpenStore();
  const ObjectStore::Entry table = std::ranges::max(store->List("files"), {}, &ObjectStore::Entry::size);
  ASSERT_GT(table.size, kS3PartBytes);
  Put(*store, "files/" + table.name, Noise(table.size, 0));

  proxy.Choose([](const std::string& line) {
    const bool completes = line.starts_with("POST") && line.find("uploadId") != std::string::npos;
    return completes ? Fault::kEmptyOk : Fault::kNone;
  });
  EXPECT_THROW(Add(), CorruptData);
  EXPECT_THAT(Open().Ids(), ElementsAre(1));
}

TEST_P(S3Test, ListsMoreThanAPage) {
  const std::unique_ptr<ObjectStore> store = OpenStore();
  ParallelStage(IgnoreProgress, "", 0).Run(1010, 4, [&](size_t i) { Put(*store, fmt::format("many/{}", i), ""); });
  Put(*store, "many-more/1", "");
  EXPECT_EQ(store->List("many").size(), 1010);
  EXPECT_THAT(store->List("none"), IsEmpty());
  EXPECT_EQ(Get(*store, "none/1"), "(missing)");
}

TEST_P(S3Test, EveryKindOfRequestOutlastsEveryFault) {
  FaultyProxy proxy(*s3_);
  const std::unique_ptr<ObjectStore> store = OpenStore();
  for (const Fault fault : {Fault::kServerError, Fault::kThrottle, Fault::kCutRequest, Fault::kChangeRequest,
                            Fault::kCutReply, Fault::kLoseReply}) {
    SCOPED_TRACE(static_cast<int>(fault));
    proxy.Choose([fault, seen = std::set<std::string>()](const std::string& line) mutable {
      const bool spared = fault == Fault::kChangeRequest && !line.starts_with("PUT");
      return seen.insert(line).second && !spared ? fault : Fault::kNone;
    });
    const std::string large = Noise(kS3PartBytes + 1 + static_cast<int>(fault), 0);
    Put(*store, "files/large", large);
    Put(*store, "files/small", "apples");
    EXPECT_TRUE(Get(*store, "files/large") == large);
    EXPECT_EQ(Get(*store, "files/small"), "apples");
    store->Remove("files", Words{"small", "never there"});
    EXPECT_THAT(store->List("files"), ElementsAre(testing::Field(&ObjectStore::Entry::size, large.size())));
  }
}

TEST_P(S3Test, LocksExcludeTheirRivalsAndLapse) {
  const std::unique_ptr<ObjectStore> first = OpenStore();
  const std::unique_ptr<ObjectStore> second = OpenStore();
  ObjectStore::Lock writing = first->TryLock(LockKind::kWrite);
  EXPECT_FALSE(second->TryLock(LockKind::kWrite));
  ObjectStore::Lock reading = second->TryLock(LockKind::kRead);
  EXPECT_TRUE(writing && reading && second->TryLock(LockKind::kRead));
  EXPECT_FALSE(first->TryLock(LockKind::kPrune));
  reading = writing = nullptr;
  EXPECT_TRUE(first->TryLock(LockKind::kPrune));

  // A holder that is cut off has stopped writing by the time that another takes over.
  FaultyProxy proxy(*s3_);
  options_.transfer.lock_term = 1s;
  const std::unique_ptr<ObjectStore> cut_off = OpenStore();
  ASSERT_TRUE(writing = cut_off->TryLock(LockKind::kWrite));
  proxy.Choose([name = first->List("locks").at(0).name](const std::string& line) {
    return line.starts_with("PUT") && line.find(name) != std::string::npos ? Fault::kServerError : Fault::kNone;
  });
  ASSERT_TRUE(Eventually([&] { return OpenStore()->TryLock(LockKind::kWrite) != nullptr; }));
  EXPECT_THAT([&] { Put(*cut_off, "backups/1", ""); }, Fails("could not be renewed"));
  writing = nullptr;
}

TEST_P(S3Test, CredentialsAndCertificatesAreChecked) {
  s3_.reset();
  s3_.emplace(GetParam(), /*tls=*/true);
  const std::unique_ptr<ObjectStore> store = OpenStore();
  Put(*store, "a", "apples");
  {
    const Variables variables({{"AWS_CA_BUNDLE", ""}, {"AWS_PROFILE", ""}});
    EXPECT_THAT([&] { Get(*store, "a"); }, Fails("certificate"));
  }
  const Variables variables({{"AWS_ACCESS_KEY_ID", ""}, {"AWS_PROFILE", ""}});
  EXPECT_THAT([&] { Get(*store, "a"); }, Fails("there are no AWS credentials"));
  const std::string profile =
      fmt::format("[default]\naws_access_key_id = {}\naws_secret_access_key = ", S3Server::kKeyId);
  WriteFile(std::getenv("AWS_SHARED_CREDENTIALS_FILE"), profile + "wrong");
  EXPECT_THAT([&] { Get(*store, "a"); }, Fails("SignatureDoesNotMatch"));
  WriteFile(std::getenv("AWS_SHARED_CREDENTIALS_FILE"), profile + S3Server::kSecret);
  EXPECT_EQ(Get(*store, "a"), "apples");

  // MinIO knows that it gave out no such token. The other server only checks that it was signed for.
  WriteFile(std::getenv("AWS_SHARED_CREDENTIALS_FILE"), profile + S3Server::kSecret + "\naws_session_token = a/b+c=");
  if (GetParam() == Kind::kMinio) EXPECT_THAT([&] { Get(*store, "a"); }, Fails("InvalidToken"));
  else EXPECT_EQ(Get(*store, "a"), "apples");
}

INSTANTIATE_TEST_SUITE_P(Servers, S3Test, testing::Values(Kind::kMinio, Kind::kRclone),
                         [](const auto& test) { return test.param == Kind::kMinio ? "Minio" : "Rclone"; });

class OneS3Test : public S3Test {};
INSTANTIATE_TEST_SUITE_P(Minio, OneS3Test, testing::Values(Kind::kMinio));

TEST_P(OneS3Test, AStallTimesOutAndAFailureShowsNoSecret) {
  FaultyProxy proxy(*s3_);
  options_.transfer.stall = 1s;
  proxy.Choose(
      [is_first = true](auto) mutable { return std::exchange(is_first, false) ? Fault::kStall : Fault::kNone; });
  EXPECT_EQ(Get(*OpenStore(), "a"), "(missing)");

  proxy.Choose([](auto) { return Fault::kServerError; });
  Restart("--backup-archive-hours 1");
  service().Archive();
  EXPECT_THAT(Info("backup_archive_error"), HasSubstr("InternalError"));
  EXPECT_THAT(ToString(Run("INFO everything")) + ToString(Run("CONFIG GET *")), Not(HasSubstr(S3Server::kSecret)));
}

TEST_P(OneS3Test, ABackupThatWasKilledResumesAtOnce) {
  const ServerProcess server;
  const auto client = server.Connect();
  for (int i = 0; i < 3; ++i) client->Run({"SET", std::to_string(i), Noise(200'000, i)}), client->Run("BGREWRITEAOF");
  FaultyProxy proxy(*s3_);
  proxy.Choose([](const std::string& line) {
    return line.starts_with("PUT") && line.find("/backups/") != std::string::npos ? Fault::kStall : Fault::kNone;
  });
  const std::string port = std::to_string(server.port());
  {
    Process killed({ProgramPath("scoria-admin"), "backup", "-p", port, "--to", options_.location, "--max-rate", "5mb"});
    ASSERT_TRUE(Eventually([&] { return OpenStore()->List("files").size() >= 9; })) << killed.output();
    EXPECT_THAT(Admin(1, {"backup", "-p", port, "--to", options_.location}), HasSubstr("in use"));
  }
  proxy.Choose([](auto) { return Fault::kNone; });
  EXPECT_THAT(Admin(0, {"backup", "-p", port, "--to", options_.location}),
              testing::ContainsRegex("of which [0-9]{1,5} were new"));
  EXPECT_THAT(Admin(0, {"list", options_.location}), testing::MatchesRegex("1\t.*Z\t.* bytes\t.* files\n"));
  Admin(0, {"verify", options_.location});
  EXPECT_THAT(Admin(1, {"list", "s3://no-such-bucket"}), HasSubstr("NoSuchBucket"));
}

TEST(S3Location, AnyOtherUrlIsRefusedRatherThanTakenForAFolder) {
  EXPECT_EQ(ParseS3Location("S3://bucket//a/b/")->prefix, "a/b/");
  for (const char* const folder : {"backups", "/mnt/a:b", "s3", "./s3://x", "night:1"})
    EXPECT_FALSE(ParseS3Location(folder));
  for (const char* const url : {"s3:/x", "s3:x", "s3://", "gs://x", "https://x/y", "s3://id:hush@x", "s3://x/../y"}) {
    EXPECT_THAT(Admin(2, {"backup", "--to", url}), Not(HasSubstr("hush")));
  }
}

TEST(AwsSettings, FilesAreReadAsPeopleSaveThem) {
  const TempDirectory files;
  std::map<std::string, std::string> values = {{"AWS_SHARED_CREDENTIALS_FILE", files / "credentials"},
                                               {"AWS_CONFIG_FILE", files / "config"},
                                               {"AWS_PROFILE", "night"}};
  for (const char* const unset : {"AWS_ACCESS_KEY_ID", "AWS_REGION", "AWS_DEFAULT_REGION"}) values[unset];
  const Variables variables(values);
  WriteFile(files / "config", "[profile night]\ns3 =\n  max_concurrent_requests = 2\nregion=eu-west-1");
  WriteFile(files / "credentials",
            "\xef\xbb\xbf[default]\r\naws_access_key_id = other\r\n; a note\r\n\r\n[ Night ] # backups\r\n"
            "AWS_ACCESS_KEY_ID\t=\tid \r\naws_secret_access_key = \"a=b\"\r\naws_session_token: " +
                std::string(2000, 't'));
  const AwsSettings settings = AwsSettings::Load();
  EXPECT_THAT((Words{settings.access_key_id, settings.secret_access_key, settings.session_token, settings.region}),
              ElementsAre("id", "a=b", std::string(2000, 't'), "eu-west-1"));
  WriteFile(files / "credentials", "[night]\nhush\n");
  EXPECT_THAT(AwsSettings::Load, AllOf(Fails("credentials\", line 2: expected"), Not(Fails("hush"))));
}

TEST(Pacer, NeverRunsAheadOfItsRate) {
  Pacer pacer({.bytes_per_second = 1'000'000});
  const int64_t started_us = SteadyUs();
  ParallelStage(IgnoreProgress, "", 0).Run(30, 4, [&](size_t) { pacer.Pass(10'000); });
  EXPECT_GE(SteadyUs() - started_us, 250'000);
}

}  // namespace
}  // namespace scoria
