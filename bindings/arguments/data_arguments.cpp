#include "bindings/arguments/data_arguments.hpp"

#include "core/base/error.hpp"

namespace tessera {

void reject_uncommitted(const char* name, const Datatype& type) {
  fail(MPI_ERR_TYPE, "{} ({}) is not committed; call MPI_Type_commit first", name, type.describe());
}

void reject_oversized(const char* name, Count count, const Datatype& type) {
  fail(MPI_ERR_COUNT, "{} would hold {} items of {} bytes, which is more than any memory", name, count,
       type.size);
}

void check_special_address(const char* name, const void* pointer, Count count, const Datatype& type,
                           Count displacement) {
  if (count == 0 || type.size == 0) return;
  if (pointer == MPI_IN_PLACE) fail(MPI_ERR_BUFFER, "{} is MPI_IN_PLACE, which is not allowed here", name);
  // NULL is also MPI_BOTTOM, which is right for a type made of addresses. No valid address lies in the first
  // page.
  constexpr Count lowest_address = 4096;
  if (displacement + type.true_lower_bound < lowest_address)
    fail(MPI_ERR_BUFFER, "{} is NULL, but should hold {} of {}", name, count, type.describe());
}

const Datatype& check_special_datatype(const char* name, MPI_Datatype handle, Count count) {
  return count == 0 && handle == MPI_DATATYPE_NULL ? byte_type() : checked_committed_datatype(name, handle);
}

}  // namespace tessera
