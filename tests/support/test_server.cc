#include "tests/support/test_server.h"

#include <thread>

#include "base/text.h"
#include "server/config/config_file.h"
#include "server/exec/pipeline.h"
#include "storage/engine/store.h"

namespace scoria {

TestServer::TestServer(const Clock& clock, std::string_view flags, rocksdb::Env* files)
    : clock_(clock),
      flags_(fmt::format("--dir {} --maxmemory 256mb --loglevel warning {}", Quote(directory_.path()), flags)),
      files_(files) {
  Reopen();
}

TestServer::~TestServer() = default;

void TestServer::Reopen(std::string_view more_flags) {
  server_.reset();
  StoreEnvironment environment{.clock = &clock_, .files = files_};
  if (files_ != nullptr) environment.on_log_failure = [](const std::string& /*reason*/) {};  // Clients see it thrown.
  server_ = std::make_unique<Server>(ParseCommandLine(SplitWords(fmt::format("{} {}", flags_, more_flags)).value()),
                                     environment);
}

LocalClient::LocalClient(Server& server, bool is_local)
    : server_(server),
      pipeline_(std::make_unique<Pipeline>(
          server.runtime(), Peer{.address = "127.0.0.1:1", .local_address = "127.0.0.1:6379", .is_local = is_local},
          [] {})) {}

LocalClient::~LocalClient() = default;

void LocalClient::SendBytes(std::string_view bytes) {
  pipeline_->Receive(bytes);
  Drive();
}

void LocalClient::Drive() {
  using State = Pipeline::State;
  while (true) {
    switch (const State state = pipeline_->Run(Thread::kNetwork)) {
      case State::kNeedsWorker:
        ++trips_to_worker_;
        pipeline_->Run(Thread::kWorker);
        break;
      case State::kNeedsRows:
        ++batches_of_cold_rows_;
        FetchRows(server_.runtime(), pipeline_->TakeWantedRows());
        break;
      case State::kCongested: server_.store().log().WaitForRoom(); break;
      case State::kParked:
        if (pipeline_->client().memory.is_waiting()) return;
        std::this_thread::yield();
        break;
      case State::kHasMore: break;
      default: finished_ = state == State::kFinished; return;
    }
  }
}

bool LocalClient::Fill(std::string& buffer) {
  Drive();
  CommitLog& committer = server_.store().log();
  Outbox::Piece piece;
  while (const GroupId awaited = pipeline_->client().outbox.Take(committer.logged(), piece)) {
    if (!piece.view().empty()) break;
    committer.WaitUntilLogged(awaited);
  }
  buffer += piece.view();
  pipeline_->NoteSending(0);
  return !piece.view().empty();
}

}  // namespace scoria
