#include "bindings/fortran/pending_copies.hpp"

#include <memory>

#include "bindings/c/private_api.hpp"
#include "bindings/fortran/handles.hpp"

namespace tessera::fortran {
namespace {

using Copies = std::vector<std::unique_ptr<Copy>>;

template <void (Copy::*Action)()>
void on_each(void* copies) {
  for (const std::unique_ptr<Copy>& copy : *static_cast<Copies*>(copies)) (*copy.*Action)();
}

void release(void* copies) { delete static_cast<Copies*>(copies); }

}  // namespace

int keep_copies(int* request, std::initializer_list<Section*> sections) {
  Copies copies;
  for (Section* section : sections)
    if (Copy* copy = section->release_copy()) copies.emplace_back(copy);
  if (copies.empty()) return MPI_SUCCESS;
  return MPIX_Tessera_stage_request(
      HandleVariable<MPI_Request>(request, Intent::inout),
      {new Copies(std::move(copies)), on_each<&Copy::refresh>, on_each<&Copy::deliver>, release});
}

}  // namespace tessera::fortran
