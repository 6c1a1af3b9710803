#pragma once

#include <map>
#include <string>
#include <string_view>

namespace scoria {

std::string ProgramPath(std::string_view name);     // One of ours, from this build.
std::string SourcePath(std::string_view relative);  // From the top of the tree.

std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, std::string_view contents);
// The contents of every file under a directory, by path.
std::map<std::string, std::string> FilesUnder(const std::string& directory);

// A new directory, removed with all that it holds when this goes.
class TempDirectory {
 public:
  TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  ~TempDirectory();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

}  // namespace scoria
