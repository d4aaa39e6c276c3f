#pragma once

#include <memory>
#include <optional>
#include <tessera/coll/turns.hpp>
#include <vector>

#include "engine/io/file/hints.hpp"
#include "engine/io/file/shared_pointer.hpp"
#include "engine/io/file/view.hpp"
#include "engine/io/system/background.hpp"
#include "engine/messaging/request.hpp"

namespace tessera::io {

class File : public Object {
 public:
  static constexpr HandleKind<MPI_File> handles{0x118, 0x118, MPI_ERR_FILE, "file", "MPI_FILE_NULL"};

  // `own` is a communicator that nothing else uses.
  explicit File(Ref<Communicator> own);
  ~File();

  Communicator& communicator() const { return *communicator_; }

  bool is_open() const { return communicator_->stands_for != MPI_FILE_NULL; }
  bool has_mode(int flag) const { return (mode & flag) != 0; }
  void require_access(Direction direction) const;
  void refuse_if_sequential() const;
  void refuse_if_split_is_open() const;

  // Ranks of different jobs may count the hosts differently, so opening gives all the greatest count.
  Count host_count() const { return hosts_; }
  void set_host_count(Count agreed) { hosts_ = agreed; }
  bool is_on_one_host() const { return hosts_ == 1; }

  Hints default_hints() const;
  KeyValues hints_in_effect() const;

  // The ranks that do the I/O of a two-phase access, spread over the hosts.
  std::span<const int> aggregators() const;

  std::string name;  // As the user gave it.
  int mode = 0;
  SystemFile system;
  std::string absolute_path;  // The process may have changed its folder by the time that this is deleted.
  bool is_atomic = false;
  Hints hints;

  std::shared_ptr<const View> view;  // Accesses under way keep theirs.
  Count pointer = 0;                 // In etypes.
  SharedPointer shared_pointer;

  // A split collective that has begun. The name is that of its blocking form.
  struct Split {
    std::string_view name;
    Ref<Request> request;
  };
  std::optional<Split> split;

  // A collective call takes several rounds on the file's communicator, so those under way run one after
  // another.
  plugin::Turns turns;

  // Independent nonblocking accesses. Every other use of the data waits for those that were begun before it.
  Background background;
  Count background_begun = 0;
  Count background_ended = 0;

 private:
  Ref<Communicator> communicator_;
  mutable std::vector<int> aggregators_;  // Chosen on first use, and again if more are wanted.
  Count hosts_;
};

// Waits until the earlier collective calls and accesses have ended. Later collective calls wait while the
// result lives.
plugin::Turn await_turn(File& file);
void await_background(const File& file);

// Null stands for MPI_FILE_NULL, whose handler new files inherit.
Ref<const ErrorHandler>& error_handler_of(const File* file);

}  // namespace tessera::io
