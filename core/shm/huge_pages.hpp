// Queues and the buffers of collectives are read and written in long runs. On small pages, a CPU stops
// fetching ahead every 4 KiB to translate an address, which takes long in a virtual machine.
#pragma once

#include <sys/types.h>

#include <cstddef>

namespace tessera {

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

// There is an upper limit too, since finding many huge pages could keep the kernel busy for long.
bool suits_huge_pages(std::size_t bytes);

// Maps for reading and writing, aligned for huge pages if the length suits them. Null if that fails.
std::byte* map_shared(int descriptor, off_t offset, std::size_t bytes);

// Asks for huge pages, which Linux 6.1 or later grants if it has any. The data stays as it is in any case.
void use_huge_pages(std::byte* mapping, std::size_t bytes);

}  // namespace tessera
