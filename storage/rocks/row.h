#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "encoding/system_rows.h"

namespace scoria {

// A row's key with its HashForTable, so that one hash serves every table that it is looked up in.
struct HashedKey {
  static HashedKey Of(std::string_view row_key);

  uint64_t hash;
  std::string_view bytes;

  bool operator==(const HashedKey&) const = default;
};

// A shared handle to an immutable row, or to the fact that there is no row under a key. The one allocation that a
// write makes is passed from its transaction to the commit group and the hot tier, and from there to readers.
class Row {
 public:
  // The value is `value` followed by `more`.
  Row(std::string_view key, std::string_view value, std::string_view more = {});
  static Row Absent(std::string_view key);
  // Its value says how the row differs from its last version (encoding/splice.h). Only logs and records hold these.
  static Row Splice(std::string_view key, std::string_view splice);

  Row(const Row& other) : block_(other.block_) { block_->references.fetch_add(1, std::memory_order_relaxed); }
  Row(Row&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Row& operator=(Row other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Row() {
    if (block_ != nullptr && block_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      operator delete(block_, sizeof(Block) + block_->key_size + block_->value_size);
    }
  }

  bool exists() const { return block_->kind != Kind::kAbsent; }
  bool is_splice() const { return block_->kind == Kind::kSplice; }
  std::string_view key() const { return {bytes(), block_->key_size}; }
  std::string_view value() const { return {bytes() + block_->key_size, block_->value_size}; }
  uint64_t hash() const { return block_->hash; }
  HashedKey hashed_key() const { return {hash(), key()}; }

  // The memory that it takes, with an allowance for the allocator's rounding and for a table's entry.
  size_t footprint() const { return (sizeof(Block) + block_->key_size + block_->value_size) * 9 / 8 + 48; }

  // The commit group that carries it, or 0 if it came from the disk. Set once, before other threads see the row.
  GroupId group() const { return block_->group; }
  void set_group(GroupId group) const { block_->group = group; }

  // What the splices that RocksDB holds for it would add to a read. Set by whoever read it, or by the committer.
  uint8_t splice_cost() const { return block_->splice_cost; }
  void set_splice_cost(uint8_t cost) const { block_->splice_cost = cost; }

  // Has the processor fetch the start of the row, without waiting for it.
  void Warm() const {
    for (const int offset : {0, 64, 128}) __builtin_prefetch(reinterpret_cast<const char*>(block_) + offset);
  }

 private:
  enum class Kind : uint8_t { kValue, kAbsent, kSplice };

  struct Block {
    std::atomic<uint32_t> references;
    uint32_t key_size;
    uint32_t value_size;
    Kind kind;
    uint8_t splice_cost;
    uint64_t hash;
    GroupId group;
  };

  char* bytes() const { return reinterpret_cast<char*>(block_ + 1); }

  Block* block_;
};

// Some bytes of a row, which stay valid whatever is written afterwards.
struct RowSlice {
  Row owner;
  std::string_view bytes;
};

}  // namespace scoria
