#include "storage/log/command_notes.h"

#include <fmt/core.h>

namespace scoria {

std::string SelectCommand(DbIndex db) {
  const std::string index = std::to_string(db);
  return fmt::format("*2\r\n$6\r\nSELECT\r\n${}\r\n{}\r\n", index.size(), index);
}

void CommandNotes::BeginCommand(DbIndex db, size_t words) {
  if (!active()) return;
  if (outline_.commands++ == 0) outline_.first_db = db;
  else if (db != outline_.last_db) text_ += SelectCommand(db);
  outline_.last_db = db;
  text_.append("*").append(std::to_string(words)).append("\r\n");
}

void CommandNotes::AddWord(std::string_view word) {
  if (!active()) return;
  if (text_.size() + word.size() > max_bytes_) return GiveUp();
  text_.append("$").append(std::to_string(word.size())).append("\r\n").append(word).append("\r\n");
  outline_.bytes = text_.size();
}

void CommandNotes::Add(Caveat caveat) {
  if (active()) outline_.caveats |= 1U << static_cast<int>(caveat);
}

void CommandNotes::GiveUp() {
  if (!active()) return;
  RollBackTo({});
  text_.shrink_to_fit();
  Add(Caveat::kGap);
  max_bytes_ = 0;
}

void CommandNotes::RollBackTo(const Outline& outline) {
  if (!active()) return;
  outline_ = outline;
  text_.resize(outline.bytes);
}

}  // namespace scoria
