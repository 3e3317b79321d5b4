#include "store/database.h"

#include <sqlite3.h>

#include "absl/cleanup/cleanup.h"

namespace weft {
namespace {

constexpr int kBusyMillis = 10'000;

int Bind(sqlite3_stmt* statement, int index, const SqlValue& value) {
  if (const auto* number = std::get_if<int64_t>(&value))
    return sqlite3_bind_int64(statement, index, *number);
  if (const auto* text = std::get_if<Text>(&value)) {
    return sqlite3_bind_blob64(statement, index, text->empty() ? "" : text->data(), text->size(),
                               SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, index);
}

}  // namespace

int64_t Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

SqlValue Row::IntegerOrNull(int column) const {
  if (sqlite3_column_type(statement_, column) == SQLITE_NULL) return std::nullopt;
  return Integer(column);
}

Text Row::Blob(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::string& path, Access access) {
  std::unique_ptr<Database> database(new Database(path));
  const int flags =
      access == Access::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  if (sqlite3_open_v2(path.c_str(), &database->connection_, flags | SQLITE_OPEN_NOMUTEX, nullptr) !=
      SQLITE_OK) {
    return database->Error();
  }
  sqlite3_busy_timeout(database->connection_, kBusyMillis);
  return database;
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

absl::Status Database::Error() const {
  return absl::InternalError(absl::StrCat(path_, ": ", sqlite3_errmsg(connection_)));
}

absl::Status Database::RunScript(const std::string& sql) {
  return sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK
             ? absl::OkStatus()
             : Error();
}

absl::Status Database::Run(const char* sql, std::initializer_list<SqlValue> values) {
  return Query(sql, values, [](const Row&) { return absl::OkStatus(); });
}

absl::Status Database::Query(const char* sql, std::initializer_list<SqlValue> values,
                             absl::FunctionRef<absl::Status(const Row&)> visit) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr && sqlite3_prepare_v3(connection_, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                                 &statement, nullptr) != SQLITE_OK) {
    return Error();
  }
  const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
  int index = 0;
  for (const SqlValue& value : values) {
    if (Bind(statement, ++index, value) != SQLITE_OK) return Error();
  }
  int result = SQLITE_OK;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW)
    WEFT_RETURN_IF_ERROR(visit(Row(statement)));
  return result == SQLITE_DONE ? absl::OkStatus() : Error();
}

bool Database::EmptyLog() {
  sqlite3_busy_timeout(connection_, 0);
  const int result =
      sqlite3_wal_checkpoint_v2(connection_, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(connection_, kBusyMillis);
  return result == SQLITE_OK;
}

absl::Status Database::Transaction(absl::FunctionRef<absl::Status()> work) {
  WEFT_RETURN_IF_ERROR(Run("BEGIN IMMEDIATE"));
  absl::Status status = work();
  if (status.ok()) status = Run("COMMIT");
  // After some errors SQLite has rolled back already.
  if (sqlite3_get_autocommit(connection_) == 0) status.Update(Run("ROLLBACK"));
  return status;
}

}  // namespace weft
