// A connection to SQLite. Values are only ever bound, never written into SQL.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "absl/functional/function_ref.h"
#include "base/status.h"

struct sqlite3;
struct sqlite3_stmt;

namespace weft {

// Text is bound as a blob.
using SqlValue = std::variant<std::nullopt_t, int64_t, Text>;

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t Integer(int column) const;
  SqlValue IntegerOrNull(int column) const;
  Text Blob(int column) const;

  template <typename Message>
  absl::StatusOr<Message> Parse(int column) const {
    Message message;
    const Text bytes = Blob(column);
    if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return message;
    return absl::DataLossError(absl::StrCat("a stored ", message.GetTypeName(), " is damaged"));
  }

 private:
  sqlite3_stmt* statement_;
};

// For one thread at a time.
class Database {
 public:
  enum class Access : uint8_t { kRead, kWrite };
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::string& path, Access access);

  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  absl::Status RunScript(const std::string& sql);
  // `sql` must be a literal: its statement is kept under its address.
  absl::Status Run(const char* sql, std::initializer_list<SqlValue> values = {});
  absl::Status Query(const char* sql, std::initializer_list<SqlValue> values,
                     absl::FunctionRef<absl::Status(const Row&)> visit);
  // Commits if `work` succeeds, and otherwise leaves the database as it was.
  absl::Status Transaction(absl::FunctionRef<absl::Status()> work);
  // Moves all of the write-ahead log into the database, and cuts the log to nothing. Returns false,
  // without waiting, if a reader still needs it.
  bool EmptyLog();

 private:
  explicit Database(std::string path) : path_(std::move(path)) {}
  absl::Status Error() const;

  std::string path_;
  sqlite3* connection_ = nullptr;
  std::map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace weft
