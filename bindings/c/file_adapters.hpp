// What the calls on files need besides the engine.
#pragma once

#include "bindings/arguments/arguments.hpp"
#include "engine/io/file/file.hpp"

namespace tessera {

using io::File;

// Guards a collective call on a file. If this rank fails before its first collective round, the guard makes
// the call fail on the other ranks too, which would otherwise wait for ever.
class CollectiveFileGuard {
 public:
  explicit CollectiveFileGuard(MPI_File handle) noexcept;
  explicit CollectiveFileGuard(const MPI_File* handle) noexcept
      : CollectiveFileGuard{handle != nullptr ? *handle : MPI_FILE_NULL} {}

  // Called from a catch block.
  void fail_on_all_ranks() const noexcept;

 private:
  Ref<File> file_;
  std::uint64_t turns_before_ = 0;
};

// A predefined type as it is, or else a new committed one for the user to free.
Ref<const Datatype> copy_for_user(const Datatype& type);

template <class Conversion>
io::UserRepresentation c_representation(Conversion* read, Conversion* write,
                                        MPI_Datarep_extent_function& extent, void* state) {
  const auto adapt = [state](Conversion* function) -> io::UserRepresentation::Conversion {
    if (function == nullptr) return {};
    return [=](void* memory, MPI_Datatype type, Count count, void* in_file, Count position) {
      return function(memory, type, static_cast<int>(count), in_file, position, state);  // Chunks are small.
    };
  };
  return {adapt(read), adapt(write), [function = &extent, state](MPI_Datatype type, MPI_Aint* size) {
            return function(type, size, state);
          }};
}

}  // namespace tessera
