// Reads the members of a collection one at a time, whichever of Redis's encodings it has. Throws CorruptData.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <span>
#include <string>

#include "encoding/metadata.h"
#include "encoding/rdb/format.h"
#include "encoding/rdb/io.h"

namespace scoria::rdb {

// What a type's byte means in a file or a payload of that version.
Type TypeIn(uint64_t version, uint8_t stored);
// Throws for a type that Scoria lacks.
ValueType ValueTypeOf(Type type);

// Of a list or a set.
void ReadElements(Input& in, Type type, absl::FunctionRef<void(std::string_view)> visit);
// No score is NaN.
void ReadScoredMembers(Input& in, Type type, absl::FunctionRef<void(std::string_view member, double score)> visit);

using FieldVisitor = absl::FunctionRef<void(std::string_view field, std::string_view value, int64_t deadline_ms)>;
void ReadFields(Input& in, Type type, FieldVisitor visit);

// The first part of a stream.
using EntryVisitor = absl::FunctionRef<void(StreamId id, std::span<const std::string> fields_and_values)>;
void ReadStreamEntries(Input& in, EntryVisitor visit);

}  // namespace scoria::rdb
