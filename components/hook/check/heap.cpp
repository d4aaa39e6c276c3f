// glibc puts a word before each block, with its size and three flags. An address may lie inside a block, and
// data can look like that word. So a block on the heap is found by walking there from the first one.
#include <dlfcn.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

#include "memory.hpp"

namespace tessera::check {
namespace {

constexpr std::uintptr_t word = sizeof(std::size_t);
constexpr std::uintptr_t header = 2 * word;
constexpr std::uintptr_t previous_is_in_use = 1;
constexpr std::uintptr_t is_mapped = 2;
constexpr int most_blocks = 100'000;

__attribute__((no_sanitize("address", "thread"))) std::uintptr_t word_at(std::uintptr_t address) {
  return *reinterpret_cast<const volatile std::uintptr_t*>(address);
}

bool uses_malloc_of_glibc() {
  Dl_info found{};
  return ::dladdr(::dlsym(RTLD_DEFAULT, "malloc"), &found) != 0 &&
         std::string_view{found.dli_fname}.ends_with("/libc.so.6");
}

// 0 if it is not known.
std::uintptr_t start_of_heap() {
  constexpr std::size_t field = 47 - 3;  // As proc(5) counts, less those up to the program's name.
  std::string line;
  std::getline(std::ifstream{"/proc/self/stat"}, line);
  std::istringstream rest{line.substr(line.rfind(')') + 1)};
  const std::vector<std::string> fields{std::istream_iterator<std::string>{rest}, {}};
  return fields.size() > field ? (std::stoull(fields[field]) + header - 1) / header * header : 0;
}

std::optional<MemoryObject> walk_to(std::uintptr_t address, std::uintptr_t chunk) {
  for (int blocks = 0; blocks < most_blocks && chunk + header <= address; ++blocks) {
    const std::uintptr_t size = word_at(chunk + word) & ~previous_is_in_use;
    if (size < 2 * header || size % header != 0) break;  // Someone else has moved the break.
    // A block may use the first word of the next chunk.
    if (address < chunk + size + word) return MemoryObject{"a heap block", chunk + size + word};
    chunk += size;
  }
  return std::nullopt;
}

}  // namespace

std::optional<MemoryObject> heap_block_at(std::uintptr_t address) {
  static const bool is_glibc = uses_malloc_of_glibc();
  static const std::uintptr_t heap = start_of_heap();
  if (!is_glibc || heap == 0) return std::nullopt;
  if (address >= heap && address < reinterpret_cast<std::uintptr_t>(::sbrk(0))) return walk_to(address, heap);

  // A large block has a mapping of its own. It is recognised only at its start.
  const auto page = static_cast<std::uintptr_t>(::getpagesize());
  if (address % page != header || word_at(address - header) != 0) return std::nullopt;
  const std::uintptr_t size = word_at(address - word);
  if (size < page || size % page != is_mapped) return std::nullopt;
  return MemoryObject{"a heap block", address - header + (size - is_mapped)};
}

}  // namespace tessera::check
