#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;

namespace lw {

struct DatabaseError : std::runtime_error {
  DatabaseError(const std::string& reason, bool isDamage)
      : std::runtime_error(reason), isDamage(isDamage) {}
  bool isDamage;  ///< The file is at fault, rather than the disk, a lock or a permission.
};

/// A SQLite file. All that it does may throw DatabaseError.
class Database {
 public:
  using Cell = std::variant<std::string, double>;

  struct Row {
    std::vector<std::string> texts;
    std::vector<double> numbers;  ///< The same columns.
  };

  Database(const std::filesystem::path& path, bool isWritable);

  /// Runs one statement, with `values` in place of its question marks.
  std::vector<Row> run(const std::string& statement, const std::vector<Cell>& values = {});

 private:
  void check(int result) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace lw
