// Finds a program's file, as a shell does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

// The first executable file of that name in the folders of `search_path`, which has colons between them, and
// then in `more_folders`. An absolute name is only checked. If there is none, errno is EISDIR or EACCES where
// something else had the name, and otherwise ENOENT.
std::optional<std::string> find_program(const std::string& name, std::string_view search_path,
                                        const std::vector<std::string>& more_folders = {});

}  // namespace tessera
