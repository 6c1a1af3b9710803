#pragma once

#include <stdexcept>

namespace scoria {

// The key holds another type. Fails one command.
class WrongType : public std::runtime_error {
 public:
  WrongType() : std::runtime_error("Operation against a key holding the wrong kind of value") {}
};

// A key, member or value is past a limit, which the message names. Fails one command.
class LimitExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A setting, or a file that people edit, cannot be used.
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The disk failed, or the transaction outgrew the memory budget. Fails the whole transaction.
class StorageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The disk is full. Fails the whole transaction, with an OOM error.
class OutOfSpace : public StorageError {
 public:
  using StorageError::StorageError;
};

// A full sync is replacing the rows under a reader that holds no lock. It can start again once that is over.
class Superseded : public StorageError {
 public:
  Superseded() : StorageError("the data is being replaced by a full sync") {}
};

}  // namespace scoria
