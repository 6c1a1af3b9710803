#include "storage/rocks/splice_operator.h"

#include "encoding/bytes.h"
#include "encoding/splice.h"

namespace scoria {
namespace {

thread_local uint64_t splices_applied = 0;

class SpliceOperator final : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "scoria.Splice"; }

  // The garbage filter drops a dead row's versions one file at a time, so a splice can outlive what it was made from.
  // Nobody will read the result, and to fail would stop the compaction, and with it all writes.
  bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
    splices_applied += in.operand_list.size();
    out->new_value = in.existing_value != nullptr ? in.existing_value->ToStringView() : std::string_view();
    try {
      for (const rocksdb::Slice& splice : in.operand_list) ApplySplice(splice.ToStringView(), out->new_value);
    } catch (const CorruptData&) {
      out->new_value.clear();
    }
    return true;
  }
};

}  // namespace

std::shared_ptr<rocksdb::MergeOperator> NewSpliceOperator() { return std::make_shared<SpliceOperator>(); }

uint64_t SplicesAppliedByThisThread() { return splices_applied; }

}  // namespace scoria
