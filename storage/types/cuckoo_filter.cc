#include "storage/types/cuckoo_filter.h"

#include <algorithm>
#include <bit>

namespace scoria {
namespace {

constexpr uint64_t kMovesPerUnitOfWork = 16;

}  // namespace

CuckooFilter::CuckooFilter(Key key)
    : key_(std::move(key)), object_(key_.metadata().object), size_(key_.metadata().size) {
  key_.Expect(ValueType::kCuckooFilter);
  if (exists()) header_ = cuckoo::DecodeHeader(key_.metadata().payload);
}

uint64_t CuckooFilter::Count(std::string_view item) const {
  const cuckoo::Item hashed(item);
  uint64_t count = 0;
  for (uint64_t layer = 0; layer < header_.layers; ++layer) count += ReadPage(layer, hashed).Count();
  return count;
}

bool CuckooFilter::MayContain(std::string_view item) const {
  const cuckoo::Item hashed(item);
  for (uint64_t layer = header_.layers; layer-- > 0;) {
    if (ReadPage(layer, hashed).Count() > 0) return true;
  }
  return false;
}

void CuckooFilter::Create(const Options& options) {
  object_ = key_.txn().NewObject();
  header_ = {.buckets = std::bit_ceil(std::max<uint64_t>(options.capacity / options.bucket_size, 2)),
             .bucket_size = options.bucket_size,
             .max_iterations = options.max_iterations,
             .expansion = options.expansion == 0 ? 0 : std::bit_ceil(options.expansion),
             .layers = 1};
  Save();
}

// A free slot in any layer comes first, then making room in the latest, and only then a new layer.
bool CuckooFilter::Add(std::string_view item, uint64_t max_layers) {
  const cuckoo::Item hashed(item);
  for (uint64_t layer = header_.layers; layer-- > 0;) {
    if (Insert(layer, hashed, 0)) return true;
  }
  if (Insert(header_.layers - 1, hashed, header_.max_iterations)) return true;
  if (header_.expansion == 0 || header_.layers >= max_layers) return false;
  return Insert(header_.layers++, hashed, 0);
}

// The order matters: see cuckoo::Item.
bool CuckooFilter::Remove(std::string_view item) {
  const cuckoo::Item hashed(item);
  for (uint64_t layer = header_.layers; layer-- > 0;) {
    cuckoo::Page page = ReadPage(layer, hashed);
    if (!page.Remove()) continue;
    if (page.empty()) key_.txn().Delete(PageKey(layer, hashed));
    else key_.txn().Put(PageKey(layer, hashed), page.bytes());
    --size_;
    ++header_.deleted;
    Save();
    return true;
  }
  return false;
}

std::string CuckooFilter::PageKey(uint64_t layer, const cuckoo::Item& item) const {
  return PageRowKey(Family::kCuckooBuckets, object_, layer, cuckoo::PageNumber(header_, layer, item));
}

cuckoo::Page CuckooFilter::ReadPage(uint64_t layer, const cuckoo::Item& item) const {
  return {header_, layer, item, key_.txn().Get(PageKey(layer, item)).value()};
}

bool CuckooFilter::Insert(uint64_t layer, const cuckoo::Item& item, uint64_t max_moves) {
  key_.txn().Charge(max_moves / kMovesPerUnitOfWork);
  cuckoo::Page page = ReadPage(layer, item);
  if (!page.Insert(max_moves)) return false;
  key_.txn().Put(PageKey(layer, item), page.bytes());
  ++size_;
  Save();
  return true;
}

void CuckooFilter::Save() {
  key_.Store({.type = ValueType::kCuckooFilter,
              .backing = Backing::kRows,
              .deadline_ms = key_.metadata().deadline_ms,
              .object = object_,
              .size = size_,
              .payload = cuckoo::EncodeHeader(header_)});
}

}  // namespace scoria
