#include "store/database.h"

#include <sqlite3.h>

namespace lw {

Database::Database(const std::filesystem::path& path, bool isWritable)
    : handle_(nullptr, sqlite3_close) {
  constexpr int kPatienceMilliseconds = 1000;
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(
      path.c_str(), &opened,
      isWritable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY, nullptr);
  handle_.reset(opened);
  check(result);
  sqlite3_busy_timeout(opened, kPatienceMilliseconds);
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_DONE) return;
  // Our statements are fixed, so one that makes no sense has met tables that are not ours.
  throw DatabaseError(sqlite3_errmsg(handle_.get()), result == SQLITE_CORRUPT ||
                                                         result == SQLITE_NOTADB ||
                                                         result == SQLITE_ERROR);
}

std::vector<Database::Row> Database::run(const std::string& statement,
                                         const std::vector<Cell>& values) {
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), statement.c_str(), -1, &prepared, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  for (int i = 0; i < std::ssize(values); ++i) {
    const auto* text = std::get_if<std::string>(&values[i]);
    check(text ? sqlite3_bind_text(prepared, i + 1, text->data(), text->size(), nullptr)
               : sqlite3_bind_double(prepared, i + 1, std::get<double>(values[i])));
  }

  std::vector<Row> rows;
  int result = 0;
  while ((result = sqlite3_step(prepared)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      row.numbers.push_back(sqlite3_column_double(prepared, column));
      const unsigned char* text = sqlite3_column_text(prepared, column);
      row.texts.emplace_back(text ? reinterpret_cast<const char*>(text) : "");
    }
  }
  check(result);
  return rows;
}

}  // namespace lw
