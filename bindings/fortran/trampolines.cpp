#include "bindings/fortran/trampolines.hpp"

#include <cstdint>
#include <cstdio>
#include <mutex>
#include <utility>

namespace tessera::fortran {
namespace {

constexpr std::size_t capacity = 1024;

// Linux's calling conventions give every integer and pointer a word of its own, and a function ignores the
// words that it does not expect. So one shape serves all of MPI's callbacks.
using Word = std::uintptr_t;
using Trampoline = int (*)(Word, Word, Word, Word, Word, Word);
using Adapter = int (*)(Procedure, Word, Word, Word, Word, Word, Word);

struct Slot {
  Procedure adapter;
  Procedure procedure;
};

constinit std::mutex mutex;
constinit Slot slots[capacity] = {};

template <std::size_t place>
int enter(Word first, Word second, Word third, Word fourth, Word fifth, Word sixth) {
  const auto adapter = reinterpret_cast<Adapter>(slots[place].adapter);
  return adapter(slots[place].procedure, first, second, third, fourth, fifth, sixth);
}

template <std::size_t... places>
Procedure trampoline_at(std::size_t place, std::index_sequence<places...>) {
  static constexpr Trampoline trampolines[] = {enter<places>...};
  return reinterpret_cast<Procedure>(trampolines[place]);
}

}  // namespace

Procedure trampoline_for(Procedure adapter, Procedure procedure) {
  const std::lock_guard lock{mutex};
  for (std::size_t place = 0; place < capacity; ++place) {
    Slot& slot = slots[place];
    if (slot.adapter == nullptr) slot = {adapter, procedure};
    if (slot.adapter == adapter && slot.procedure == procedure)
      return trampoline_at(place, std::make_index_sequence<capacity>{});
  }
  std::fprintf(stderr,
               "tessera: a program in Fortran, or one built for another MPI, can give MPI only %zu different "
               "procedures to call.\n",
               capacity);
  return nullptr;
}

}  // namespace tessera::fortran
