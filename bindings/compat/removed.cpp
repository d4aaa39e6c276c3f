// What MPI-3.0 removed, and the other MPIs still have. Calls that were only renamed are generated aliases.
#include <vector>

#include "bindings/compat/entry_point.hpp"

using namespace tessera::compat;

using Datatype = Handle<MPI_Datatype>;

extern "C" void pmpi_type_create_struct_(const int* count, const int* lengths, const MPI_Aint* displacements,
                                         const int* types, int* result, int* code);

bool tessera::compat::has_bound_markers(const Datatype* types, int count) {
  const auto is_marker = [](Datatype type) {
    const std::uintptr_t number = number_of(HandleCodec<MPI_Datatype>::to_native(type));
    return number == foreign::lower_bound_marker || number == foreign::upper_bound_marker;
  };
  return types != nullptr && count > 0 && std::any_of(types, types + count, is_marker);
}

int tessera::compat::create_marked_struct(int count, const int* lengths, const MPI_Aint* displacements,
                                          const Datatype* types, Datatype* result) {
  std::vector<int> integers(count);
  std::transform(types, types + count, integers.begin(), HandleCodec<MPI_Datatype>::to_fortran);
  int made = 0;
  int code = MPI_SUCCESS;
  pmpi_type_create_struct_(&count, lengths, displacements, integers.data(), &made, &code);
  if (code == MPI_SUCCESS) *result = HandleCodec<MPI_Datatype>::from_fortran(made);
  return code;
}

#pragma GCC visibility push(default)
extern "C" {

int PMPI_Type_get_extent(Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent);

int PMPI_Type_extent(Datatype type, MPI_Aint* extent) {
  MPI_Aint lower_bound = 0;
  return PMPI_Type_get_extent(type, &lower_bound, extent);
}
TESSERA_WEAK_TWIN(MPI_Type_extent);

int PMPI_Type_lb(Datatype type, MPI_Aint* lower_bound) {
  MPI_Aint extent = 0;
  return PMPI_Type_get_extent(type, lower_bound, &extent);
}
TESSERA_WEAK_TWIN(MPI_Type_lb);

int PMPI_Type_ub(Datatype type, MPI_Aint* upper_bound) {
  MPI_Aint extent = 0;
  const int code = PMPI_Type_get_extent(type, upper_bound, &extent);
  if (code == MPI_SUCCESS) *upper_bound += extent;
  return code;
}
TESSERA_WEAK_TWIN(MPI_Type_ub);
}
#pragma GCC visibility pop
