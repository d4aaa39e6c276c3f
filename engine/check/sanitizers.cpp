#include "engine/check/sanitizers.hpp"

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_MAKE_MEM_NOACCESS(start, bytes) static_cast<void>(start)
#define VALGRIND_MAKE_MEM_DEFINED(start, bytes) static_cast<void>(start)
#endif

// Null unless the program has AddressSanitizer. The asm labels keep reserved identifiers out of the source.
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] const void* asan_first_poisoned(const void* start,
                                              std::size_t bytes) asm("__asan_region_is_poisoned");
[[gnu::weak]] void asan_load(const void* start, std::size_t bytes) asm("__asan_loadN");
[[gnu::weak]] void asan_store(const void* start, std::size_t bytes) asm("__asan_storeN");
[[gnu::weak]] void asan_poison(const void* start, std::size_t bytes) asm("__asan_poison_memory_region");
[[gnu::weak]] void asan_unpoison(const void* start, std::size_t bytes) asm("__asan_unpoison_memory_region");
}
#pragma GCC visibility pop

namespace tessera::check {

bool has_address_sanitizer() { return asan_load != nullptr; }
bool has_valgrind() { return RUNNING_ON_VALGRIND != 0; }

void show_to_sanitizer(const Buffer& buffer, Count bytes, Access access) {
  if (!has_address_sanitizer() || bytes == 0) return;
  for_each_run(buffer, 0, bytes, [&](const std::byte* run, Count length) {
    // AddressSanitizer classifies the mistake by the first byte of the access, so it gets the first bad one.
    if (const void* bad = asan_first_poisoned(run, static_cast<std::size_t>(length)))
      (access == Access::read ? asan_load : asan_store)(bad, 1);
  });
}

void forbid(std::span<const std::byte> memory) {
  if (has_address_sanitizer()) asan_poison(memory.data(), memory.size());
  VALGRIND_MAKE_MEM_NOACCESS(memory.data(), memory.size());
}

void allow(std::span<const std::byte> memory) {
  if (has_address_sanitizer()) asan_unpoison(memory.data(), memory.size());
  VALGRIND_MAKE_MEM_DEFINED(memory.data(), memory.size());
}

void mark_as_defined(std::uint64_t& value) { VALGRIND_MAKE_MEM_DEFINED(&value, sizeof value); }

}  // namespace tessera::check
