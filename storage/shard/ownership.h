// Which slots a store owns, and what becomes of the keys of the others, the *strays*. No command sees or counts those.
// They are on their way in, or have left and are yet to be deleted.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <vector>

#include "encoding/slots.h"
#include "storage/engine/transaction.h"

namespace scoria {

// Makes `slots` the ones that the store owns. That takes constant time if a move has prepared for it, and otherwise
// counts every key. Needs the gate.
void OwnSlots(Transaction& gate, const SlotSet& slots);

// Deletes the strays among the next few thousand keys. `transact` runs its argument in a transaction, and commits.
// Returns where to go on, unless that was the end.
using Transact = absl::FunctionRef<void(absl::FunctionRef<void(Transaction&)>)>;
std::optional<std::string> DeleteStrays(Store& store, const std::string& from, Transact transact);

// For a shard's directory that is opened outside any cluster: deletes the strays, and has it own every slot again.
// Nothing else may be using the store.
void LeaveCluster(Store& store, const Limits& limits);

// Adds the bytes of the next few thousand keys to those of their slots. Returns the same as DeleteStrays.
std::optional<std::string> WeighSlots(Store& store, const std::string& from, std::vector<uint64_t>& bytes_by_slot);

}  // namespace scoria
