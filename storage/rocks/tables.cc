#include "storage/rocks/tables.h"

#include <fmt/core.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>
#include <rocksdb/unique_id.h>

#include <filesystem>

#include "base/text.h"
#include "encoding/bytes.h"
#include "storage/rocks/database.h"

namespace scoria {
namespace {

class Table {
 public:
  explicit Table(const std::string& path) : path_(path), reader_(Options()) { Require(reader_.Open(path)); }

  std::string id() const {
    std::string id;
    Require(rocksdb::GetUniqueIdFromTableProperties(*reader_.GetTableProperties(), &id));
    return id;
  }

  void Verify() { Require(reader_.VerifyChecksum()); }

 private:
  static rocksdb::Options Options() {
    rocksdb::BlockBasedTableOptions table;
    table.no_block_cache = true;
    rocksdb::Options options;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    return options;
  }

  // A damaged footer may read as a format that does not exist, rather than as corruption.
  void Require(const rocksdb::Status& status) const {
    if (status.ok() || status.IsIOError()) return Check(status);
    const std::string name = std::filesystem::path(path_).filename();
    throw CorruptData(fmt::format("the server's table {} is damaged: {}", Quote(name), status.ToString()));
  }

  const std::string& path_;
  rocksdb::SstFileReader reader_;
};

}  // namespace

bool IsTableFile(const std::string& name) { return name.ends_with(".sst"); }
std::string TableIdOf(const std::string& path) { return Table(path).id(); }
void VerifyTable(const std::string& path) { Table(path).Verify(); }

}  // namespace scoria
