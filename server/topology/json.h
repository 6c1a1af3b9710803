// How this folder's structs are written. A field that is missing takes its default, so a later release may add some.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "encoding/bytes.h"
#include "server/topology/node_state.h"

template <>
struct nlohmann::adl_serializer<scoria::SlotSet> {
  // NOLINTBEGIN(readability-identifier-naming): the library's names.
  static void to_json(json& out, const scoria::SlotSet& slots) { out = scoria::FormatSlots(slots); }
  static void from_json(const json& in, scoria::SlotSet& slots) { slots = scoria::ParseSlots(in.get<std::string>()); }
  // NOLINTEND(readability-identifier-naming)
};

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  // NOLINTBEGIN(readability-identifier-naming)
  static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<Value>& value) {
    if (!in.is_null()) value = in.get<Value>();
  }
  // NOLINTEND(readability-identifier-naming)
};

namespace scoria {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Address, host, port)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ClusterNode, id, host, port, tls_port, hostname, in_sync)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shard, id, slots, epoch, nodes, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SlotMove, id, from, to, slots, bytes_per_second)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ClusterMap, id, version, term_ms, shards, moves)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MapAtRevision, map, revision)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeFile, id, last, proposal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(NodeStatus, node, cluster_name, databases, keys, stored_slots,
                                                has_strays, version, epoch, is_serving, link_is_up, promises, era,
                                                offset, problem, moved_bytes, move_error)

template <typename Struct>
std::string ToJson(const Struct& value) {
  return nlohmann::json(value).dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

template <typename Struct>
Struct FromJson(std::string_view text, std::string_view what) try {
  return nlohmann::json::parse(text).get<Struct>();
} catch (const nlohmann::json::exception& error) {
  throw CorruptData(fmt::format("cannot read {}: {}", what, error.what()));
}

}  // namespace scoria
