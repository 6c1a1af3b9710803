#include "server/config/keyspace_events.h"

#include <algorithm>

#include "storage/effects.h"

namespace scoria {
namespace {

// Redis's classes for types that Scoria lacks. They are accepted, and no event has them.
constexpr uint32_t kModuleEvent = 1 << 30;
constexpr uint32_t kArrayEvent = 1U << 31;

constexpr uint32_t kAllUsual = kGenericEvent | kStringEvent | kListEvent | kSetEvent | kHashEvent | kSortedSetEvent |
                               kExpiredEvent | kEvictedEvent | kStreamEvent | kModuleEvent | kArrayEvent;

struct Letter {
  char letter;
  uint32_t classes;
};

constexpr Letter kLetters[] = {
    {'A', kAllUsual},     {'g', kGenericEvent},     {'$', kStringEvent},      {'l', kListEvent},
    {'s', kSetEvent},     {'h', kHashEvent},        {'z', kSortedSetEvent},   {'x', kExpiredEvent},
    {'e', kEvictedEvent}, {'t', kStreamEvent},      {'d', kModuleEvent},      {'a', kArrayEvent},
    {'n', kNewKeyEvent},  {'o', kOverwrittenEvent}, {'c', kTypeChangedEvent}, {'m', kMissEvent},
};

}  // namespace

std::optional<KeyspaceEvents> KeyspaceEvents::Parse(std::string_view letters) {
  KeyspaceEvents events;
  for (const char letter : letters) {
    const Letter* const known = std::ranges::find(kLetters, letter, &Letter::letter);
    if (known != std::end(kLetters)) events.classes |= known->classes;
    else if (letter == 'K') events.by_key = true;
    else if (letter == 'E') events.by_event = true;
    else return std::nullopt;
  }
  return events;
}

std::string KeyspaceEvents::ToString() const {
  std::string letters;
  uint32_t left = classes & ~kMissEvent;
  for (const Letter& known : kLetters) {
    if ((left & known.classes) != known.classes) continue;
    letters += known.letter;
    left &= ~known.classes;
  }
  if (by_key) letters += 'K';
  if (by_event) letters += 'E';
  if (classes & kMissEvent) letters += 'm';
  return letters;
}

}  // namespace scoria
