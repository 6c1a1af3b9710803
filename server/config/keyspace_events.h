#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scoria {

// The forms in which an event is published.
enum EventChannel : uint32_t {
  kByKey = 1 << 0,
  kByEvent = 1 << 1,
  // These name the fields, and so carry only the events of hashes.
  kSubkeysByKey = 1 << 2,
  kSubkeysByEvent = 1 << 3,
  kByKeyAndSubkey = 1 << 4,
  kSubkeysByEventAndKey = 1 << 5,
};

// The value of notify-keyspace-events.
struct KeyspaceEvents {
  static std::optional<KeyspaceEvents> Parse(std::string_view letters);
  std::string ToString() const;

  // The classes that somebody could hear of.
  uint32_t wanted() const { return channels != 0 ? classes : 0; }

  uint32_t classes = 0;   // Of EventClass.
  uint32_t channels = 0;  // Of EventChannel.
};

}  // namespace scoria
