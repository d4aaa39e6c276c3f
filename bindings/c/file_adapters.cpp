#include "bindings/c/file_adapters.hpp"

#include "engine/collective/error_allreduce.hpp"
#include "engine/io/access/collective_access.hpp"
#include "instance/call_mode.hpp"

namespace tessera {

CollectiveFileGuard::CollectiveFileGuard(MPI_File handle) noexcept {
  File* file = find_object<File>(handle);
  if (file == nullptr || (call_mode & CallMode::closed) != 0) return;
  file_ = *file;
  turns_before_ = file->turns.taken();
}

void CollectiveFileGuard::fail_on_all_ranks() const noexcept {
  if (!file_ || file_->turns.taken() != turns_before_ || !file_->is_open()) return;
  // If even this fails, the first error is still the one to raise.
  failure_of([&] { io::fail_on_all_ranks(*file_, caught_error()); });
}

// The copy decodes as the original does, which a duplicate would not.
Ref<const Datatype> copy_for_user(const Datatype& type) {
  if (type.is_permanent()) return type;
  const int combiner = type.origin().combiner;
  std::optional<Bounds> bounds;
  if (combiner == MPI_COMBINER_RESIZED || combiner == MPI_COMBINER_SUBARRAY ||
      combiner == MPI_COMBINER_DARRAY)
    bounds = {type.lower_bound(), type.extent};
  Ref<Datatype> copy = make<Datatype>(type.blocks(), type.origin(), bounds);
  copy->commit();
  return copy;
}

}  // namespace tessera
