// MPI_IN_PLACE and its kin are variables in common blocks, which the bindings know by their addresses.
#pragma once

namespace tessera::fortran {

struct Sentinels {
  void* bottom;
  void* in_place;
  void* buffer_automatic;
  void* errcodes_ignore;
  void* unweighted;
  void* weights_empty;
  void* argv_null;
  void* argvs_null;
  void* status_ignore;
  void* statuses_ignore;
  const char* a_symbol = nullptr;  // The symbol of any one of the blocks.

  // The same sentinels under other symbols, which only some entry points can be given.
  const Sentinels* other_spelling = nullptr;
};

// Each drop-in library has its own, in a file common_blocks.cpp. The loader may have given it a program's
// blocks in place of those that it defines.
[[gnu::visibility("default")]] extern constinit const Sentinels sentinels asm("tessera_sentinels");

// What libraries that are opened later use; see sentinels.cpp.
[[gnu::visibility("hidden")]] extern constinit const Sentinels* global_sentinels;

inline bool is_sentinel(const void* address, void* Sentinels::*which) {
  return address == sentinels.*which || address == global_sentinels->*which;
}

// For a sentinel in another spelling, the one that `is_sentinel` knows. Any other address stays as it is.
void* usual_spelling(void* address);

template <class T>
T* respelled(T* address) {
  return static_cast<T*>(usual_spelling(address));
}

}  // namespace tessera::fortran
