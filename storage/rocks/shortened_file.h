#pragma once

#include <rocksdb/env.h>

#include <memory>
#include <string>

namespace scoria {

// As `base`, except that whoever reads the file called `name` from its start finds its end after `bytes`.
std::unique_ptr<rocksdb::Env> WithShortenedFile(rocksdb::Env& base, std::string name, uint64_t bytes);

}  // namespace scoria
