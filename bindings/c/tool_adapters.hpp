// The conventions of the MPI_T calls.
#pragma once

#include <cstring>
#include <span>
#include <string_view>

#include "bindings/arguments/arguments.hpp"
#include "info/info.hpp"
#include "instance/tool/events.hpp"
#include "instance/tool/interface.hpp"

namespace tessera {

int caught_tool_error() noexcept;

// What surrounds the body of every MPI_T call.
template <class Body>
int call_for_tool(Body body) noexcept {
  int code = MPI_SUCCESS;
  try {
    const tool::Locked locked;
    body();
  } catch (...) {
    code = caught_tool_error();
  }
  tool::deliver_events();
  return code;
}

// A result that the caller may decline by passing NULL.
template <class T>
class Optional {
 public:
  explicit Optional(T* place) : place_{place} {}

  Optional& operator=(T value) {
    if (place_ != nullptr) *place_ = value;
    return *this;
  }

 private:
  T* place_;
};

// Copies as much of the text as fits `*length` bytes. Sets `*length` to the bytes written with the
// terminator, or to those of the whole text if there is no room at all.
void give_text(std::string_view text, char* place, int* length);

// MPI_T has no hints, so its calls ignore the info objects that they get, and return empty ones.
void give_no_hints(MPI_Info* place);

void give_indices(std::span<const int> indices, std::span<int> places);

// Describes the elements of an event, as far as `*count` leaves room, and sets `*count` to their number.
void give_elements(const tool::EventType& type, MPI_Datatype* types, MPI_Aint* displacements, int* count);

int checked_event_source(int index);
MPI_T_cb_safety checked_safety(MPI_T_cb_safety safety);

// The user's buffers need not be aligned.
template <class T>
void give_value(const T& value, void* place) {
  std::memcpy(place, &value, sizeof value);
}

}  // namespace tessera
