// What a Scoria primary sends a replica, after Redis's handshake with `REPLCONF scoria` added to it.
//
//   answer       "+CONTINUE" frame*  |  "+CHECKPOINT" [SIZE bytes] file* [COMPLETE] frame*
//   file         [FILE name] [DATA bytes]* [END checksum]
//   frame        [RECORDS offset bytes] | [SYNC] | [PING]
//
// Each bracket is an array of bulk strings. The bytes of RECORDS are a piece of the backlog, cut anywhere. They
// may also come between any two parts of a checkpoint, and may start before its offset. SYNC asks the replica to sync
// its log. The replica answers as it would Redis, with `REPLCONF ACK logged FACK synced`.
#pragma once

#include <string_view>

namespace scoria::wire {

inline constexpr std::string_view kContinue = "CONTINUE";
inline constexpr std::string_view kCheckpoint = "CHECKPOINT";
inline constexpr std::string_view kSize = "SIZE";
inline constexpr std::string_view kFile = "FILE";
inline constexpr std::string_view kData = "DATA";
inline constexpr std::string_view kEnd = "END";
inline constexpr std::string_view kComplete = "COMPLETE";
inline constexpr std::string_view kRecords = "RECORDS";
inline constexpr std::string_view kSync = "SYNC";
inline constexpr std::string_view kPing = "PING";

}  // namespace scoria::wire
