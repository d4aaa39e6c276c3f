#pragma once

#include "engine/io/file_system.hpp"

namespace tessera::io {

const FileSystem& nfs_file_system();

}  // namespace tessera::io
