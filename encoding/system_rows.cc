#include "encoding/system_rows.h"

#include <fmt/core.h>

#include "encoding/bytes.h"
#include "encoding/system.pb.h"

namespace scoria {
namespace {

template <typename Message>
Message Parse(std::string_view value) {
  Message message;
  if (!message.ParseFromArray(value.data(), static_cast<int>(value.size()))) {
    throw CorruptData("a system row is not a valid " + message.GetTypeName());
  }
  return message;
}

}  // namespace

std::string FormatRow::Encode() const {
  pb::Format message;
  message.set_version(version);
  message.set_member_hash_seed(member_hash_seed);
  return message.SerializeAsString();
}

FormatRow FormatRow::Decode(std::string_view value) {
  const auto message = Parse<pb::Format>(value);
  if (message.version() > kFormatVersion) {
    throw std::runtime_error(fmt::format("it holds format {}, and this release reads only up to format {}",
                                         message.version(), kFormatVersion));
  }
  return {.version = message.version(), .member_hash_seed = message.member_hash_seed()};
}

std::string ProgressRow::Encode() const {
  pb::Progress message;
  message.set_group(group);
  message.set_next_id(next_id);
  message.set_time_us(time_us);
  message.set_command_offset(command_offset);
  message.set_offset(offset);
  return message.SerializeAsString();
}

ProgressRow ProgressRow::Decode(std::string_view value) {
  const auto message = Parse<pb::Progress>(value);
  return {.group = message.group(),
          .next_id = message.next_id(),
          .offset = message.offset(),
          .time_us = message.time_us(),
          .command_offset = message.command_offset()};
}

bool HistoryRow::Extends(std::string_view id, uint64_t offset, uint64_t end) const {
  for (auto era = eras.rbegin(); era != eras.rend(); end = era++->start) {
    if (era->id == id) return era->start <= offset && offset <= end;
  }
  return false;
}

std::string HistoryRow::Encode() const {
  pb::History message;
  for (const auto& [id, start] : eras) {
    pb::History::Era& era = *message.add_eras();
    era.set_id(id);
    era.set_start(start);
  }
  return message.SerializeAsString();
}

HistoryRow HistoryRow::Decode(std::string_view value) {
  const auto message = Parse<pb::History>(value);
  HistoryRow history;
  for (const pb::History::Era& era : message.eras()) history.eras.push_back({era.id(), era.start()});
  return history;
}

std::string UpstreamRow::Encode() const {
  pb::Upstream message;
  message.set_id(id);
  message.set_offset(offset);
  message.set_db(db);
  return message.SerializeAsString();
}

UpstreamRow UpstreamRow::Decode(std::string_view value) {
  const auto message = Parse<pb::Upstream>(value);
  return {.id = message.id(), .offset = message.offset(), .db = message.db()};
}

std::string DatabasesRow::Encode() const {
  pb::Databases message;
  message.mutable_keyspaces()->Add(keyspaces.begin(), keyspaces.end());
  return message.SerializeAsString();
}

DatabasesRow DatabasesRow::Decode(std::string_view value) {
  const auto message = Parse<pb::Databases>(value);
  return {.keyspaces = {message.keyspaces().begin(), message.keyspaces().end()}};
}

std::string LibrariesRow::Encode() const {
  pb::Libraries message;
  for (const std::string& source : sources) message.add_sources(source);
  return message.SerializeAsString();
}

LibrariesRow LibrariesRow::Decode(std::string_view value) {
  const auto message = Parse<pb::Libraries>(value);
  return {.sources = {message.sources().begin(), message.sources().end()}};
}

std::string SlotsRow::Encode() const {
  pb::Slots message;
  message.set_owned(FormatSlots(owned));
  message.set_has_strays(has_strays);
  if (pending) {
    pb::Slots::Pending& next = *message.mutable_pending();
    next.set_move_id(pending->move_id);
    next.set_owned(FormatSlots(pending->owned));
    next.set_keyspace(pending->keyspace);
    next.set_change(pending->change.Encode());
  }
  return message.SerializeAsString();
}

SlotsRow SlotsRow::Decode(std::string_view value) {
  const auto message = Parse<pb::Slots>(value);
  SlotsRow row{.owned = ParseSlots(message.owned()), .has_strays = message.has_strays()};
  if (message.has_pending()) {
    const pb::Slots::Pending& next = message.pending();
    row.pending = {next.move_id(), ParseSlots(next.owned()), next.keyspace(), KeyCounts::Decode(next.change())};
  }
  return row;
}

KeyCounts& KeyCounts::operator+=(const KeyCounts& change) {
  keys += change.keys;
  keys_with_deadline += change.keys_with_deadline;
  deadline_sum_ms += change.deadline_sum_ms;
  return *this;
}

std::string KeyCounts::Encode() const {
  pb::KeyCounts message;
  message.set_keys(keys);
  message.set_keys_with_deadline(keys_with_deadline);
  message.set_deadline_sum_low(static_cast<uint64_t>(deadline_sum_ms));
  message.set_deadline_sum_high(static_cast<uint64_t>(deadline_sum_ms >> 64));
  return message.SerializeAsString();
}

KeyCounts KeyCounts::Decode(std::string_view value) {
  const auto message = Parse<pb::KeyCounts>(value);
  return {.keys = static_cast<int64_t>(message.keys()),
          .keys_with_deadline = static_cast<int64_t>(message.keys_with_deadline()),
          .deadline_sum_ms = __int128_t{message.deadline_sum_high()} << 64 | message.deadline_sum_low()};
}

}  // namespace scoria
