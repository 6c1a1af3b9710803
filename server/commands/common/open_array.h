#pragma once

#include "protocol/reply.h"

namespace scoria {

// An array whose length is known only once it has been written. Call Add before each element.
class OpenArray {
 public:
  explicit OpenArray(Reply& reply) : reply_(reply), start_(reply.position()) {}

  uint64_t size() const { return size_; }
  Reply& Add() {
    ++size_;
    return reply_;
  }
  void Finish() {
    reply_.Prepend(start_, [this] { reply_.Array(size_); });
  }

 private:
  Reply& reply_;
  size_t start_;
  uint64_t size_ = 0;
};

}  // namespace scoria
