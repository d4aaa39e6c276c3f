#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/io/hints.hpp"
#include "engine/io/shared_pointer.hpp"
#include "engine/io/view.hpp"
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

  bool is_on_one_host() const { return hosts_ == 1; }

  Hints default_hints() const;
  KeyValues hints_in_effect() const;

  // The ranks that read and write for all, spread over the hosts.
  std::span<const Rank> aggregators() const {
    return std::span{ranks_by_preference_}.first(hints.aggregators);
  }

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

  std::uint64_t turns_taken() const { return turns_taken_; }

 private:
  friend class Turn;

  Ref<Communicator> communicator_;
  std::vector<Rank> ranks_by_preference_;
  Count hosts_ = 0;
  std::uint64_t turns_taken_ = 0;
  std::uint64_t turns_over_ = 0;
};

// A collective call takes several rounds on the file's communicator, so those under way run one after
// another.
class Turn {
 public:
  explicit Turn(File& file) : file_{file}, number_{file.turns_taken_++} {}
  ~Turn() { ++file_->turns_over_; }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  File& file() const { return *file_; }
  bool has_come() const { return file_->turns_over_ == number_; }
  void await() const;

 private:
  Ref<File> file_;
  std::uint64_t number_;
};

// Null stands for MPI_FILE_NULL, whose handler new files inherit.
Ref<const ErrorHandler>& error_handler_of(const File* file);

}  // namespace tessera::io
