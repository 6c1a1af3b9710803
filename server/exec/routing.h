// The part of admission that cluster mode adds: whether a request's slot is served here, and where else it is.
#pragma once

#include <optional>
#include <string>

#include "encoding/slots.h"
#include "server/exec/admission.h"

namespace scoria {

// The slot of the request's keys, or of its shard channels. Throws CommandError if they are of several.
std::optional<Slot> SlotOfRequest(const CommandEntry& command, Request request);

// Throws CommandError or Paused.
void CheckRoute(const Runtime& runtime, const Config& config, const Client& client, const Applicant& applicant);

// The error that sends a client elsewhere for a slot that is not served here.
std::string RedirectionFor(const Runtime& runtime, const Config& config, const Client& client, Slot slot);
// A client must see such an error as it is, even from EXEC.
bool IsAboutRouting(std::string_view error);

}  // namespace scoria
