// The file pointer that the ranks share. No rank serves it, so one that computes holds up no other.
//
// On one host it is a counter in memory with no name. Otherwise it is in a small locked file beside the data,
// which is deleted as soon as all have opened it.
#pragma once

#include <memory>

#include "engine/io/system/system_file.hpp"
#include "engine/objects/communicator/communicator.hpp"

namespace tessera::io {

class SharedPointer {
 public:
  // Collective. If the pointer cannot be had, only the calls that use it fail.
  void create(Communicator& communicator, bool on_one_host, const std::string& data_path, Count start);
  // Once no rank uses it any more.
  void destroy();

  bool exists() const { return value_ != nullptr || file_; }
  Count get() { return advance_for_all(0); }
  // Returns where it was. Other ranks may do this at the same time, so across hosts it needs locks.
  Count advance(Count etypes);
  // These are for one rank while the others wait in a collective call, and work without locks too.
  Count advance_for_all(Count etypes);
  void set(Count etypes);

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
  void create_in_file(Communicator& communicator, const std::string& data_path, Count start);
  template <class Change>
  Count change_in_file(Change change);

  Cell private_cell_{};
  std::unique_ptr<Cell, Unmap> mapping_;
  Count* value_ = nullptr;  // Null if it is in the file.
  std::unique_ptr<SystemFile> file_;
  bool has_locks_ = false;
  std::string why_missing_ = "the file is closed";
};

}  // namespace tessera::io
