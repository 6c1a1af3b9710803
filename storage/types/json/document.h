#pragma once

#include <string_view>

#include "storage/engine/key.h"
#include "storage/types/json/node.h"

namespace scoria::json {

// A key that holds JSON. Its size is that of its text. Edit its nodes, and then call Save.
class Document {
 public:
  // Throws WrongType.
  Document(Meter& meter, Key key);

  bool exists() const { return key_.exists(); }
  Key& key() { return key_; }
  Node root() { return Node(text_); }

  // Each keeps the deadline. Afterwards only the key may be used.
  void Save();
  // Replaces the whole document, or creates it. Throws LimitExceeded.
  void Assign(std::string_view canonical);

 private:
  void Store(ObjectId object, uint64_t size, std::string_view payload);

  Key key_;
  Text text_;
};

}  // namespace scoria::json
