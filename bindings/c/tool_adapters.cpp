#include "bindings/c/tool_adapters.hpp"
#include "engine/objects/error/error_codes.hpp"

#include <algorithm>

namespace tessera {

int caught_tool_error() noexcept {
  const int error_class = caught_error().error_class();
  // The checks that MPI_T shares with the other chapters raise MPI's classes.
  if (error_class >= MPI_T_ERR_CANNOT_INIT) return error_class;
  return error_class == MPI_ERR_NO_MEM ? MPI_T_ERR_MEMORY : MPI_T_ERR_INVALID;
}

void give_text(std::string_view text, char* place, int* length) {
  if (length == nullptr) return;
  const bool has_room = place != nullptr && *length > 0;
  *length = 1 + (has_room ? copy_string(text, place, *length) : static_cast<int>(text.size()));
}

void give_no_hints(MPI_Info* place) {
  if (place != nullptr) *place = hand_out(make_info());
}

void give_indices(std::span<const int> indices, std::span<int> places) {
  std::copy_n(indices.begin(), std::min(indices.size(), places.size()), places.begin());
}

void give_elements(const tool::EventType& type, MPI_Datatype* types, MPI_Aint* displacements, int* count) {
  if (count == nullptr) return;
  for (int element = 0; element < std::min(*count, type.elements); ++element) {
    if (types != nullptr) types[element] = MPI_COUNT;
    if (displacements != nullptr) displacements[element] = element * MPI_Aint{sizeof(MPI_Count)};
  }
  *count = type.elements;
}

int checked_event_source(int index) {
  if (index != 0) tool::refuse(MPI_T_ERR_INVALID_INDEX);
  return index;
}

MPI_T_cb_safety checked_safety(MPI_T_cb_safety safety) {
  if (safety != MPI_T_CB_REQUIRE_NONE && safety != MPI_T_CB_REQUIRE_MPI_RESTRICTED &&
      safety != MPI_T_CB_REQUIRE_THREAD_SAFE && safety != MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE)
    tool::refuse(MPI_T_ERR_INVALID);
  return safety;
}

}  // namespace tessera
