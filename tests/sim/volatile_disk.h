// A disk in memory for SQLite, which loses what was not synced.
#pragma once

#include <sqlite3.h>

#include <deque>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace weft {

// While it lives, every database that is opened is on it.
class VolatileDisk {
 public:
  VolatileDisk();
  VolatileDisk(const VolatileDisk&) = delete;
  VolatileDisk& operator=(const VolatileDisk&) = delete;
  ~VolatileDisk();

  // After so many more writes and syncs, all fail.
  void FailAfter(int operations) { left_ = operations; }
  // Each write since its file's last sync is kept or lost. No file may be open.
  void CutPower(std::mt19937_64& random);
  void Repair() { left_ = -1; }

 private:
  struct Write {
    int64_t offset;
    std::string bytes;  // None: the file is cut to the offset.
  };
  struct File {
    std::string now;
    std::string synced;
    std::vector<Write> unsynced;
    std::deque<std::vector<char>> shared_memory;
  };
  struct Handle;

  static void Apply(const Write& write, std::string& bytes);
  bool Works() {
    if (left_ == 0) return false;
    if (left_ > 0) --left_;
    return true;
  }
  int Change(File& file, Write write);

  sqlite3_vfs system_;
  std::map<std::string, File> files_;
  int left_ = -1;
};

}  // namespace weft
