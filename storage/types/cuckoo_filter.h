#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/cuckoo.h"
#include "storage/engine/key.h"

namespace scoria {

// A page is a row while it holds a fingerprint. An operation reads one row in each layer, and writes at most one.
class CuckooFilter {
 public:
  struct Options {
    uint64_t capacity;
    uint64_t bucket_size;
    uint64_t max_iterations;
    uint64_t expansion;  // 0 if it must not grow.
  };

  // Throws WrongType. A missing key contains nothing.
  explicit CuckooFilter(Key key);

  bool exists() const { return key_.exists(); }
  uint64_t size() const { return size_; }
  const cuckoo::Header& header() const { return header_; }

  // Never less than the times that the item was added and not removed.
  uint64_t Count(std::string_view item) const;
  bool MayContain(std::string_view item) const;

  void Create(const Options& options);
  // The filter must exist. Returns false if there is no room, and it cannot grow or has `max_layers` already.
  bool Add(std::string_view item, uint64_t max_layers);
  // Removing an item that was never added may remove another.
  bool Remove(std::string_view item);

 private:
  std::string PageKey(uint64_t layer, const cuckoo::Item& item) const;
  cuckoo::Page ReadPage(uint64_t layer, const cuckoo::Item& item) const;
  bool Insert(uint64_t layer, const cuckoo::Item& item, uint64_t max_moves);
  void Save();

  Key key_;
  ObjectId object_;
  uint64_t size_;
  cuckoo::Header header_;
};

}  // namespace scoria
