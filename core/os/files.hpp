// Reading files without iostreams. Where a function returns nothing, errno says why.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/os/descriptor.hpp"

namespace tessera {

// read_file gives EFBIG beyond this size, so that reading /dev/zero by mistake ends. A hostfile with a line
// for each rank fits.
inline constexpr std::size_t largest_file_read = std::size_t{64} << 20;
std::optional<std::string> read_file(const std::string& path);
std::optional<std::vector<std::string>> list_folder(const std::string& path);

// Opens a memfd of another process for writing, if it has that name. From another pid namespace the numbers
// may lead to an unrelated process's file or device, which merely opening could disturb.
Descriptor open_memfd_of(int pid, int descriptor, std::string_view name);

}  // namespace tessera
