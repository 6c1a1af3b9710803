#include "server/commands/sorted_sets/adding.h"

#include <cmath>

namespace scoria {
namespace {

// The score that a member is to have, or nothing if the options say to leave it alone.
std::optional<double> NextScore(const AddOptions& options, std::optional<double> previous, double given) {
  if (previous ? options.only_new : options.only_existing) return std::nullopt;
  if (!previous) return given;
  const double score = options.increment ? *previous + given : given;
  if (std::isnan(score)) throw Error("resulting score is not a number (NaN)");
  if ((options.only_greater && score <= *previous) || (options.only_less && score >= *previous)) return std::nullopt;
  return score;
}

}  // namespace

void AddMembers(Call& call, std::string_view name, const AddOptions& options, std::span<const ScoredMember> entries) {
  SortedSet set(call.Write(name));
  set.Expect(entries.size());
  int64_t added = 0;
  int64_t changed = 0;
  std::optional<double> score;
  for (const ScoredMember& entry : entries) {
    const std::optional<double> previous = set.Score(entry.member);
    score = NextScore(options, previous, entry.score);
    if (!score || score == previous) continue;
    set.Put({entry.member, *score}, previous);
    added += !previous;
    ++changed;
  }
  if (changed > 0) set.key().Notify(kSortedSetEvent, options.increment ? "zincr" : "zadd");
  if (!options.increment) return call.reply.Integer(options.count_changed ? changed : added);
  score ? call.reply.Double(*score) : call.reply.Null();
}

}  // namespace scoria
