#include "frameworks/fs/fs.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <tessera/assert.hpp>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/mca/explain.hpp"
#include "core/mca/framework.hpp"

namespace tessera::fs {
namespace {

using File = const tessera_fs_file*;

constexpr Framework framework{"fs", TESSERA_FS_VERSION};

constinit const tessera_services* runtime_services = nullptr;
constinit bool is_open = false;

// By descending priority. They do not change once the framework is open.
std::vector<Driver>& drivers() {
  static Immortal<std::vector<Driver>> all;
  return *all;
}

tessera_fs with_system_calls(tessera_fs calls) {
  if (!calls.refresh_path) calls.refresh_path = [](const char*, int) {};
  if (!calls.open)
    calls.open = [](File file, int flags, int mode) { return ::open(file->path, flags, mode); };
  if (!calls.prepare) calls.prepare = [](tessera_fs_file*) { return 0; };
  if (!calls.release) calls.release = [](tessera_fs_file*) {};
  if (!calls.read)
    calls.read = [](File file, off_t at, void* data, size_t bytes) {
      return pread(file->descriptor, data, bytes, at);
    };
  if (!calls.write)
    calls.write = [](File file, off_t at, const void* data, size_t bytes) {
      return pwrite(file->descriptor, data, bytes, at);
    };
  if (!calls.sync) calls.sync = [](File file) { return fsync(file->descriptor); };
  if (!calls.get_size)
    calls.get_size = [](File file) {
      struct stat status {};
      return fstat(file->descriptor, &status) == 0 ? status.st_size : -1;
    };
  if (!calls.resize) calls.resize = [](File file, off_t size) { return ftruncate(file->descriptor, size); };
  if (!calls.allocate)
    calls.allocate = [](File file, off_t size) {
      errno = posix_fallocate(file->descriptor, 0, size);
      return errno == 0 ? 0 : -1;
    };
  if (!calls.lock)
    calls.lock = [](File file, off_t offset, off_t bytes, int type) {
      struct flock range {
        static_cast<short>(type), SEEK_SET, offset, bytes, 0
      };
      return fcntl(file->descriptor, F_OFD_SETLKW, &range);
    };
  return calls;
}

// That of the path, or else of the nearest folder above it that exists.
std::int64_t type_at(const std::filesystem::path& path) {
  struct statfs status {};
  for (std::filesystem::path place = "." / path; statfs(place.c_str(), &status) != 0;
       place = place.parent_path())
    if (!place.has_relative_path()) return 0;
  return status.f_type;
}

const Driver* first_to_serve(const char* path, std::int64_t type) {
  const auto serves = [&](const Driver& driver) { return driver.calls.serves(path, type) != 0; };
  const auto found = std::ranges::find_if(drivers(), serves);
  return found != drivers().end() ? &*found : nullptr;
}

}  // namespace

const Driver& plain_driver() {
  static const Driver plain{"", with_system_calls({})};
  return plain;
}

void set_services(const tessera_services& services) { runtime_services = &services; }

void open() {
  if (is_open) return;
  TESSERA_ASSERT(runtime_services != nullptr, "files are used only while an instance is open");
  std::vector<Driver> found;
  for (const Component& component : framework.open(*runtime_services)) {
    const auto& table = component.interface<tessera_fs>();
    const tessera_fs calls = zero_extended(table, table.size);
    if (calls.serves == nullptr) blame("fs", component.name, "has no function \"serves\"");
    found.push_back({component.name, with_system_calls(calls)});
  }
  drivers() = std::move(found);
  is_open = true;
}

std::string refresh_path(const std::string& path, Existence existence) {
  constexpr int most_links = 40;  // The kernel follows no more.
  std::filesystem::path place = path;
  for (int link = 0; link <= most_links; ++link) {
    // The folder's type counts, since the name may be a link that leads to another file system.
    if (const Driver* driver = first_to_serve(place.c_str(), type_at(place.parent_path())))
      driver->calls.refresh_path(place.c_str(), existence == Existence::known ? 1 : 0);
    std::error_code is_no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(place, is_no_link);
    if (is_no_link) break;
    place = place.parent_path() / target;
  }
  return place;
}

Choice choose(const std::string& path) {
  const std::int64_t type = type_at(path);
  const Driver* driver = first_to_serve(path.c_str(), type);
  if (driver == nullptr)
    fail(MPI_ERR_IO,
         "no fs component serves \"{:.200}\" (a file system of type {:#x}); install posix, and allow it in "
         "the parameter \"fs\"",
         path, type);
  explain::used("fs", driver->name);
  return {driver, type};
}

}  // namespace tessera::fs
