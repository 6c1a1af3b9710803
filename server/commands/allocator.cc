// The subcommands of MEMORY that talk to jemalloc.
#include "base/allocator.h"

#include <jemalloc/jemalloc.h>

#include "server/exec/call.h"

#pragma weak malloc_stats_print

namespace scoria {
namespace {

void RequireJemalloc() {
  if (!UsesJemalloc()) throw Error("this build of Scoria does not use jemalloc");
}

void Purge(Call& call) {
  RequireJemalloc();
  if (!ReleaseFreePages()) throw Error("Error purging dirty pages");
  call.reply.Ok();
}

void MallocStats(Call& call) {
  RequireJemalloc();
  std::string report;
  malloc_stats_print([](void* out, const char* text) { static_cast<std::string*>(out)->append(text); }, &report,
                     nullptr);
  call.reply.Verbatim(report);
}

// clang-format off
constexpr Command kAllocatorCommands[] = {
    {.name = "memory|malloc-stats", .arity = Exactly(2), .flags = kOnWorker, .run = MallocStats,
     .summary = "Gives jemalloc's report."},
    {.name = "memory|purge", .arity = Exactly(2), .flags = kOnWorker, .run = Purge,
     .summary = "Has jemalloc give its unused pages back to the system."},
};
// clang-format on

}  // namespace

CommandFamily AllocatorCommands() { return {"server", 0, kAllocatorCommands}; }

}  // namespace scoria
