#include <algorithm>
#include <vector>

#include "server/exec/call.h"
#include "storage/types/string.h"

namespace scoria {
namespace {

constexpr uint64_t kCellsPerUnit = 256;

// Bytes that follow one another in both strings.
struct Run {
  size_t in_a;
  size_t in_b;
  size_t length;
};

// The runs of a longest common subsequence, last first. Ties are broken as Redis breaks them.
std::vector<Run> CommonRuns(std::string_view a, std::string_view b) {
  std::vector<uint32_t> table((a.size() + 1) * (b.size() + 1));
  const auto longest = [&](size_t i, size_t j) -> uint32_t& { return table[i * (b.size() + 1) + j]; };
  for (size_t i = 1; i <= a.size(); ++i) {
    for (size_t j = 1; j <= b.size(); ++j) {
      longest(i, j) = a[i - 1] == b[j - 1] ? longest(i - 1, j - 1) + 1 : std::max(longest(i - 1, j), longest(i, j - 1));
    }
  }

  std::vector<Run> runs;
  for (size_t i = a.size(), j = b.size(); i > 0 && j > 0;) {
    if (a[i - 1] != b[j - 1]) {
      --(longest(i - 1, j) > longest(i, j - 1) ? i : j);
      continue;
    }
    if (runs.empty() || runs.back().in_a != i || runs.back().in_b != j) runs.emplace_back();
    runs.back() = {.in_a = --i, .in_b = --j, .length = runs.back().length + 1};
  }
  return runs;
}

struct LcsOptions {
  bool length_only = false;
  bool indexes = false;
  bool with_lengths = false;
  int64_t min_length = 0;
};

LcsOptions ParseOptions(Arguments& args) {
  LcsOptions options;
  while (!args.empty()) {
    if (args.Accept("LEN")) options.length_only = true;
    else if (args.Accept("IDX")) options.indexes = true;
    else if (args.Accept("WITHMATCHLEN")) options.with_lengths = true;
    else if (args.Accept("MINMATCHLEN", 1)) options.min_length = args.NextInt64();
    else throw SyntaxError();
  }
  if (options.length_only && options.indexes)
    throw Error("If you want both the length and indexes, please just use IDX.");
  return options;
}

void ReplyWithIndexes(Reply& reply, std::vector<Run> runs, size_t length, const LcsOptions& options) {
  std::erase_if(runs, [&](const Run& run) { return std::cmp_less(run.length, options.min_length); });
  reply.Map(2);
  reply.Bulk("matches");
  reply.Array(runs.size());
  for (const Run& run : runs) {
    reply.Array(2 + options.with_lengths);
    for (const size_t start : {run.in_a, run.in_b}) {
      reply.Array(2);
      reply.Integer(start);
      reply.Integer(start + run.length - 1);
    }
    if (options.with_lengths) reply.Integer(run.length);
  }
  reply.Bulk("len");
  reply.Integer(length);
}

void Lcs(Call& call) {
  Key first = call.Read(call.args.Next());
  Key second = call.Read(call.args.Next());
  if (first.metadata().type != ValueType::kString || second.metadata().type != ValueType::kString) {
    throw Error("The specified keys must contain string values");
  }
  String a(std::move(first));
  String b(std::move(second));
  const LcsOptions options = ParseOptions(call.args);

  const Limits& limits = call.txn.limits();
  const __uint128_t cells = __uint128_t{a.size() + 1} * (b.size() + 1);
  if (cells * sizeof(uint32_t) > static_cast<uint64_t>(limits.max_string_bytes)) {
    throw Error("Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
  }
  if (cells * sizeof(uint32_t) > limits.memory.one_transaction()) {
    throw Error("Insufficient memory, transient memory for LCS exceeds a quarter of maxmemory");
  }
  call.txn.Charge(static_cast<uint64_t>(cells) / kCellsPerUnit);

  const std::string_view text = a.Bytes();
  const std::vector<Run> runs = CommonRuns(text, b.Bytes());
  std::string common;
  std::for_each(runs.rbegin(), runs.rend(), [&](const Run& run) { common += text.substr(run.in_a, run.length); });
  if (options.indexes) ReplyWithIndexes(call.reply, runs, common.size(), options);
  else if (options.length_only) call.reply.Integer(common.size());
  else call.reply.Bulk(common);
}

// clang-format off
constexpr Command kLcsCommands[] = {
    {.name = "lcs", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeysFrom(1, kReads, 1)}, .run = Lcs,
     .syntax = "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]",
     .summary = "Finds the longest common subsequence of two strings."},
};
// clang-format on

}  // namespace

CommandFamily LcsCommands() { return {"string", kStringCategory, kLcsCommands}; }

}  // namespace scoria
