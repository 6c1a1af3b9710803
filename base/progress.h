#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string_view>

namespace scoria {

// Told how far a long job has come: `done` out of `total` units of what `stage` names.
using Progress = std::function<void(std::string_view stage, uint64_t done, uint64_t total)>;

// What a Progress throws to stop its job. Not a std::runtime_error, so that no job mistakes it for a finding.
class Stopped : public std::exception {
 public:
  const char* what() const noexcept override { return "it was stopped before the end"; }
};

inline void IgnoreProgress(std::string_view /*stage*/, uint64_t /*done*/, uint64_t /*total*/) {}

}  // namespace scoria
