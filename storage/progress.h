#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace scoria {

// Told how far a long job has come: `done` out of `total` units of what `stage` names. Throwing from it stops the job.
using Progress = std::function<void(std::string_view stage, uint64_t done, uint64_t total)>;

inline void IgnoreProgress(std::string_view /*stage*/, uint64_t /*done*/, uint64_t /*total*/) {}

}  // namespace scoria
