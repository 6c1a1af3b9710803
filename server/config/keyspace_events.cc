#include "server/config/keyspace_events.h"

#include <algorithm>

#include "storage/log/effects.h"

namespace scoria {
namespace {

// Redis's class for a type that Scoria lacks. It is accepted, and no event has it.
constexpr uint32_t kArrayEvent = 1U << 31;

constexpr uint32_t kAllUsual = kGenericEvent | kStringEvent | kListEvent | kSetEvent | kHashEvent | kSortedSetEvent |
                               kExpiredEvent | kEvictedEvent | kStreamEvent | kModuleEvent | kArrayEvent;

struct Letter {
  char letter;
  uint32_t classes;
  uint32_t channels = 0;
};

constexpr Letter kLetters[] = {
    {'A', kAllUsual},          {'g', kGenericEvent},
    {'$', kStringEvent},       {'l', kListEvent},
    {'s', kSetEvent},          {'h', kHashEvent},
    {'z', kSortedSetEvent},    {'x', kExpiredEvent},
    {'e', kEvictedEvent},      {'t', kStreamEvent},
    {'d', kModuleEvent},       {'a', kArrayEvent},
    {'n', kNewKeyEvent},       {'o', kOverwrittenEvent},
    {'c', kTypeChangedEvent},  {'K', 0, kByKey},
    {'E', 0, kByEvent},        {'m', kMissEvent},
    {'S', 0, kSubkeysByKey},   {'T', 0, kSubkeysByEvent},
    {'I', 0, kByKeyAndSubkey}, {'V', 0, kSubkeysByEventAndKey},
};

}  // namespace

std::optional<KeyspaceEvents> KeyspaceEvents::Parse(std::string_view letters) {
  KeyspaceEvents events;
  for (const char letter : letters) {
    const Letter* const known = std::ranges::find(kLetters, letter, &Letter::letter);
    if (known == std::end(kLetters)) return std::nullopt;
    events.classes |= known->classes;
    events.channels |= known->channels;
  }
  return events;
}

std::string KeyspaceEvents::ToString() const {
  std::string letters;
  uint32_t left = classes;
  for (const Letter& known : kLetters) {
    if ((left & known.classes) != known.classes || (channels & known.channels) != known.channels) continue;
    letters += known.letter;
    left &= ~known.classes;
  }
  return letters;
}

}  // namespace scoria
