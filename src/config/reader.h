// The Key=Value syntax that all configuration files share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/diagnostics.h"
#include "model/cluster.h"
#include "model/requests.h"

namespace weft {

// Returns the files that a path names, which may be several if it has a '*'. Fails with NotFound
// for a missing file.
using FileReader = std::function<absl::StatusOr<std::vector<SourceFile>>(const std::string& path)>;

// One line, with its continuations.
struct Statement {
  Location where;
  std::vector<Setting> settings;  // Never empty.
};

struct Inclusion {
  Location where;
  std::string path;  // As written.
};

// Turns files into statements, following Include lines.
class StatementReader {
 public:
  // A relative Include is looked for in `folder`, which is empty or ends in a slash.
  StatementReader(FileReader read, std::string folder, Diagnostics& diagnostics)
      : read_(std::move(read)), folder_(std::move(folder)), diagnostics_(diagnostics) {}

  // Fails only if the file itself cannot be read; faults within it become diagnostics.
  absl::StatusOr<std::vector<Statement>> Read(const std::string& path);

  const std::vector<SourceFile>& files() const { return files_; }
  const std::vector<Inclusion>& inclusions() const { return inclusions_; }

 private:
  absl::Status ReadInto(const std::string& path, std::vector<Statement>& statements);
  void ReadFile(const SourceFile& file, std::vector<Statement>& statements);
  void ReadLine(Text line, const Location& where, std::vector<Statement>& statements);

  FileReader read_;
  std::string folder_;
  Diagnostics& diagnostics_;
  std::string cluster_name_;  // For %c in an Include.
  std::vector<std::string> open_paths_;
  std::vector<SourceFile> files_;
  std::vector<Inclusion> inclusions_;
};

}  // namespace weft
