// Linked into the watched plugin, where the linker sends its copies here.
#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void tessera_note_copy(void* to, const void* from, std::size_t bytes);
void* __real_memmove(void* to, const void* from, std::size_t bytes);

void* __wrap_memmove(void* to, const void* from, std::size_t bytes) {
  tessera_note_copy(to, from, bytes);
  return __real_memmove(to, from, bytes);
}

void* __wrap_memcpy(void* to, const void* from, std::size_t bytes) { return __wrap_memmove(to, from, bytes); }
}
// NOLINTEND(bugprone-reserved-identifier)
