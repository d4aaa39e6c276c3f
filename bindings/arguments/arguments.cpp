#include "bindings/arguments/arguments.hpp"

#include "core/base/error.hpp"

namespace tessera {

void reject_null(const char* name) { fail(MPI_ERR_ARG, "{} is NULL", name); }

void reject_negative(const char* name, Count value, int error_class) {
  fail(error_class, "{} is {}, but must not be negative", name, value);
}

void reject_handle(const char* name, const void* handle, std::uintptr_t null, const char* name_of_null,
                   const char* noun, int error_class) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number == null) fail(error_class, "{} is {}", name, name_of_null);
  if (handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF) {
    const char* builtin = handle == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
    if (error_class != MPI_ERR_COMM) fail(error_class, "{} is {}, which is no {}", name, builtin, noun);
    fail(error_class, "{} is {}, which exists only between MPI_Init and MPI_Finalize", name, builtin);
  }
  if (number == world_of_mpich)
    fail(error_class,
         "{} is MPICH's MPI_COMM_WORLD, so the program mixes different MPIs: a part of it was compiled with "
         "MPICH's mpi.h, and linked with Tessera's library. Compile that part again with Tessera's mpicc",
         name);
  fail(error_class, "{} is {:#x}, which is no {}; was it freed, or never made?", name, number, noun);
}

void reject_freeing_predefined(const char* name, const char* noun, int error_class) {
  fail(error_class, "{} is a predefined {}, which cannot be freed", name, noun);
}

int copy_string(std::string_view text, char* destination, int room) {
  if (room <= 0) return 0;
  const std::size_t length = text.copy(destination, static_cast<std::size_t>(room) - 1);
  destination[length] = '\0';
  return static_cast<int>(length);
}

}  // namespace tessera
