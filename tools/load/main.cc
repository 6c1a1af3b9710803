// The load generator behind tools/bench. redis-benchmark has neither random values nor skewed keys.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "tools/load/driver.h"
#include "tools/load/workload.h"

int main(int argc, char** argv) try {
  scoria::DriverOptions options;
  uint64_t keys = 1;
  std::string order = "uniform";
  std::vector<std::string> templates;

  CLI::App app("Sends requests to a server on loopback, and prints how many it answered a second.");
  app.option_defaults()->always_capture_default();
  app.add_option("--port", options.port)->required();
  app.add_option("--clients", options.clients)->check(CLI::PositiveNumber);
  app.add_option("--depth", options.depth, "The requests in a pipeline")->check(CLI::PositiveNumber);
  app.add_option("--requests", options.requests)->check(CLI::PositiveNumber);
  app.add_option("--keys", keys)->check(CLI::Range(uint64_t{1}, scoria::Workload::kMaxKeys));
  app.add_option("--order", order, "How keys are chosen")->check(CLI::IsMember(scoria::kKeyOrders));
  app.add_flag("--allow-misses", options.allow_misses, "Do not fail on a null or an empty array");
  app.add_option("templates", templates,
                 "Such as 'ZADD z{k} {r:1000} {v:100}': the key's number, a number below 1000, and 100 random bytes")
      ->required();
  CLI11_PARSE(app, argc, argv);

  scoria::Workload workload(templates, keys, scoria::kKeyOrders.at(order));
  fmt::print("{:.1f}\n", scoria::Drive(options, workload));
} catch (const std::exception& error) {
  fmt::print(stderr, "scoria-load: {}\n", error.what());
  return 1;
}
