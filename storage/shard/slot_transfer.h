// Copying the keys of some slots to another store, while clients go on writing them.
//
// The sender takes no lock and no snapshot. It walks the keys and sends each as it finds it, and in between it sends
// again whatever has been written meanwhile, as it is by then. The receiver's copy of a large value may thus be a mix
// of several moments, but nobody can see it. Once the writes have stopped, one more round makes the two the same.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "encoding/slot_batch.h"
#include "encoding/slots.h"
#include "storage/engine/transaction.h"

namespace scoria {

// Only one may exist for a store at a time. Throws StorageError if the database is flushed, or if it cannot keep up.
class SlotSender {
 public:
  using Sink = std::function<void(std::string_view batch)>;

  // Make it under the gate.
  SlotSender(Store& store, const SlotSet& slots, const MemoryBudget& memory, Sink sink);
  SlotSender(const SlotSender&) = delete;
  ~SlotSender();

  // Sends about one batch of what has never been sent. Returns false if there is nothing of that kind left.
  bool SendMore();
  // Sends what has been written since the last call. That may leave more for SendMore.
  void SendChanges();

 private:
  // The part of an object that is yet to be sent.
  struct Remainder {
    ObjectId object;
    std::vector<Family> families;  // The current one last.
    std::string from;
  };

  void CheckNotFlushed() const;
  void WalkKeys();
  void SendKey(std::string_view name, std::string_view stored, SlotItem item);
  bool SendRows(std::string_view name, Remainder& remainder);
  void AddRow(std::string_view name, const Row& row);
  void Add(SlotItem item, std::string_view name, std::optional<std::string_view> metadata = std::nullopt);
  void Flush();

  Engine& engine_;
  const SlotSet slots_;
  const KeyspaceId keyspace_;
  const Sink sink_;
  std::optional<std::string> next_key_ = "";  // Nothing once the walk is over.
  std::map<std::string, Remainder, std::less<>> remainders_;
  std::string batch_;
  std::optional<std::string> rows_of_;  // The last kRowsOf in the batch, unless a key has come since.
};

// Writes a batch, whose keys must be strays in `slots`. Throws CorruptData.
void ApplySlotBatch(Transaction& txn, const SlotSet& slots, std::string_view batch);

}  // namespace scoria
