// The fs framework: which component handles a file.
#pragma once

#include <tessera/fs.h>

#include <string>
#include <string_view>

namespace tessera::fs {

// A component's table, with the plain system call for each function that it leaves out.
struct Driver {
  std::string_view name;
  tessera_fs calls;
};

// Only system calls. It is for devices and pipes, which are on no file system.
const Driver& plain_driver();

// Keeps the services for `open`, so that a program which uses no file loads no component.
void set_services(const tessera_services& services);
// Call it with the library's lock held, before the functions below, which need no lock.
void open();

// A file is known to exist once another rank has opened it.
enum class Existence { unknown, known };

// Makes the next look-up show other hosts' changes to the path, and to each link that it leads through.
// Returns where the links end.
std::string refresh_path(const std::string& path, Existence existence);

struct Choice {
  const Driver* driver;
  std::int64_t type;
};

// Throws if no component serves the path.
Choice choose(const std::string& path);

}  // namespace tessera::fs
