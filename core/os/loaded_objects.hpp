// Notices that the dynamic linker has loaded something.
#pragma once

#include <cstdint>

namespace tessera {

// Whether the library is loaded, or the dynamic linker would find it. This does not load it.
bool is_installed(const char* library);

struct LoadedObjects {
  static LoadedObjects now();
  static std::uint64_t count_loads();

  std::uint64_t loads = 0;  // So far, also of objects that have been unloaded.
  // A word that stays 0 until the next load: the link from the last object to its successor. Null unless that
  // object is Tessera's own, since any other may be unloaded and take the word with it.
  const std::uintptr_t* next = nullptr;
};

}  // namespace tessera
