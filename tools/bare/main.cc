// Runs the loads of tools/bench on RocksDB alone, in one process and with no network.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <future>
#include <iostream>

#include "base/clock.h"
#include "base/mutex.h"
#include "protocol/request_parser.h"
#include "tools/bare/bare_store.h"
#include "tools/load/workload.h"

namespace scoria {
namespace {

constexpr uint64_t kRequestsPerWrite = 32;
constexpr uint64_t kBytesPerWrite = 256 << 10;

struct BareLoad {
  uint64_t requests = 0;
  uint64_t keys = 1;
  std::string order;
  unsigned threads = 1;
  std::vector<std::string> templates;
};

BareLoad ParseLoad(const std::string& line) {
  BareLoad load;
  CLI::App flags;
  flags.add_option("--requests", load.requests);
  flags.add_option("--keys", load.keys);
  flags.add_option("--order", load.order);
  flags.add_option("--threads", load.threads);
  flags.add_option("templates", load.templates);
  flags.parse(line);
  return load;
}

// Returns the requests a second.
double RunLoad(BareStore& store, const BareLoad& load) {
  Mutex mutex;
  Workload workload(load.templates, load.keys, kKeyOrders.at(load.order));
  uint64_t left = load.requests;
  const auto next_requests = [&] {
    const MutexLock lock(mutex);
    std::string bytes;
    for (uint64_t i = 0; i < kRequestsPerWrite && bytes.size() < kBytesPerWrite && left > 0; ++i, --left)
      workload.AppendRequest(bytes);
    return bytes;
  };
  const auto work = [&] {
    rocksdb::WriteBatch batch;
    RequestParser parser;
    for (std::string bytes; !(bytes = next_requests()).empty(); store.Write(batch)) {
      for (std::string_view rest = bytes; !rest.empty(); rest.remove_prefix(parser.length()), parser.Reset()) {
        store.Run(parser.Parse(rest, {}).value(), batch);
      }
    }
  };

  const int64_t started_us = SteadyUs();
  std::vector<std::future<void>> workers(load.threads);
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return 1e6 * static_cast<double>(load.requests) / static_cast<double>(SteadyUs() - started_us);
}

}  // namespace
}  // namespace scoria

int main(int argc, char** argv) try {
  std::string path;
  scoria::MemoryBudget memory;
  CLI::App app("Reads a load from each line of its input, and prints how many requests it ran a second.");
  app.add_option("--dir", path)->required();
  app.add_option("--maxmemory", memory.total)->transform(CLI::AsSizeValue(/*kb_is_1000=*/false));
  CLI11_PARSE(app, argc, argv);

  scoria::BareStore store(path, memory);
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << scoria::RunLoad(store, scoria::ParseLoad(line)) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "scoria-bare: {}\n", error.what());
  return 1;
}
