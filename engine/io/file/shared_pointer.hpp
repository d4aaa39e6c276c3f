// The file pointer that the ranks share. No rank serves it, so one that computes holds up no other.
//
// On one host it is a counter in memory with no name. Across hosts each rank keeps a copy, for as long as
// only collective calls use it. The first independent use moves it to a small locked file beside the data.
// The next collective use has all ranks open that, and deletes its name.
#pragma once

#include <functional>
#include <memory>

#include "engine/io/system/system_file.hpp"
#include "engine/objects/communicator/communicator.hpp"

namespace tessera::io {

class SharedPointer {
 public:
  using Change = std::function<Count(Count before)>;

  struct Setting {
    const SystemFile& data;
    const std::string& data_path;
    Direction allowed;  // Writing, unless the file is read-only.
    bool is_on_one_host;
    bool will_be_used;
    Count start;
  };

  // Collective. If the pointer's file cannot be had, only the independent calls that need it fail.
  void create(Communicator& communicator, const Setting& setting);
  // Once no rank uses it any more, or a rank has died.
  void destroy(const Communicator& communicator);

  Count get();
  // Returns where it was. Other ranks may do this at the same time, so across hosts it needs locks.
  Count advance(Count etypes);

  // Collective, within a call that all ranks have entered. Only the last rank calls `change`, and all throw
  // if that does. Returns where the pointer was.
  Count change_together(Communicator& communicator, const Change& change);

 private:
  struct Cell {
    Count value;
    std::uint64_t token;  // Shows that a rank has found the right memory.
  };
  struct Unmap {
    void operator()(Cell* cell) const;
  };

  void create_in_memory(Communicator& communicator, Count start);
  void map(int descriptor);
  void prepare_file(Communicator& communicator, const Setting& setting);
  void open_file(int flags);
  void open_file_together(Communicator& communicator, int flags);
  void delete_name();
  Count advance_in_file(Count etypes);
  void join_file_if_any(Communicator& communicator);
  Count change_on_last_rank(Communicator& communicator, const Change& change);

  Cell private_cell_{};
  std::unique_ptr<Cell, Unmap> mapping_;
  Count* value_ = nullptr;  // Null across hosts.

  Count agreed_value_ = 0;  // It holds while the file is missing or empty.
  std::string path_;
  std::uint64_t folder_inode_ = 0;
  std::unique_ptr<SystemFile> file_;
  int threads_opening_ = 0;
  bool is_open_on_all_ranks_ = false;
  bool is_changing_together_ = false;
  std::string obstacle_;  // Why there can be no independent use, if there cannot.
};

}  // namespace tessera::io
