#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scoria {

// The value of notify-keyspace-events.
struct KeyspaceEvents {
  static std::optional<KeyspaceEvents> Parse(std::string_view letters);
  std::string ToString() const;

  // The classes that somebody could hear of.
  uint32_t wanted() const { return by_key || by_event ? classes : 0; }

  uint32_t classes = 0;   // Of EventClass.
  bool by_key = false;    // On __keyspace@db__:key.
  bool by_event = false;  // On __keyevent@db__:event.
};

}  // namespace scoria
