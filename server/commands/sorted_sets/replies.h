#pragma once

#include "protocol/reply.h"
#include "storage/types/sorted_set.h"

namespace scoria {

// An array of `count` members, with or without their scores. Call it with each of them.
class MembersReply {
 public:
  MembersReply(Reply& reply, uint64_t count, bool with_scores) : reply_(reply), with_scores_(with_scores) {
    with_scores ? reply.Pairs(count) : reply.Array(count);
  }

  void operator()(const ScoredMember& entry) const {
    if (with_scores_) reply_.Pair();
    reply_.Bulk(entry.member);
    if (with_scores_) reply_.Double(entry.score);
  }

 private:
  Reply& reply_;
  bool with_scores_;
};

}  // namespace scoria
