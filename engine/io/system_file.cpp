#include "engine/io/system_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cerrno>
#include <system_error>

#include "core/error.hpp"

namespace tessera::io {
namespace {

int error_class_of_number(int number) {
  switch (number) {
    case ENOENT:
      return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
      return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
      return MPI_ERR_ACCESS;
    case EROFS:
      return MPI_ERR_READ_ONLY;
    case ENOSPC:
      return MPI_ERR_NO_SPACE;
    case EDQUOT:
      return MPI_ERR_QUOTA;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
      return MPI_ERR_BAD_FILE;
    case EBUSY:
    case ETXTBSY:
      return MPI_ERR_FILE_IN_USE;
    case ENOMEM:
      return MPI_ERR_NO_MEM;
    default:
      return MPI_ERR_IO;
  }
}

const char* advice_for(int number) {
  switch (number) {
    case EMFILE:
      return "; close some files, or raise \"ulimit -n\"";
    case EFBIG:
      return "; see \"ulimit -f\" and the file system's limit";
    case ENOLCK:
    case ENOSYS:
      return "; the file system may be mounted without locks";
    default:
      return "";
  }
}

[[noreturn]] void fail_to(std::string_view action, const std::string& path, int number) {
  // A message must have room for the cause.
  constexpr std::size_t longest_shown = 200;
  const std::string shown =
      path.size() > longest_shown ? "..." + path.substr(path.size() - longest_shown) : path;
  fail(error_class_of_number(number), "cannot {} \"{}\": {}{}", action, shown,
       std::generic_category().message(number), advice_for(number));
}

template <class SystemCall>
auto despite_signals(SystemCall call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

long file_system_of(int descriptor) {
  struct statfs status {};
  return fstatfs(descriptor, &status) == 0 ? status.f_type : 0;
}

bool is_local(long file_system) {
  return file_system == EXT4_SUPER_MAGIC || file_system == XFS_SUPER_MAGIC ||
         file_system == BTRFS_SUPER_MAGIC || file_system == TMPFS_MAGIC;
}

}  // namespace

std::string path_of(std::string_view file_name) {
  for (const std::string_view prefix :
       {"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:", "pvfs2:", "beegfs:", "ime:", "daos:"}) {
    if (file_name.size() >= prefix.size() &&
        strncasecmp(file_name.data(), prefix.data(), prefix.size()) == 0) {
      file_name.remove_prefix(prefix.size());
      break;
    }
  }
  if (file_name.empty()) fail(MPI_ERR_BAD_FILE, "filename is empty");
  return std::string{file_name};
}

void delete_file(const std::string& path) {
  if (despite_signals([&] { return unlink(path.c_str()); }) != 0) fail_to("delete", path, errno);
}

void SystemFile::open(std::string path, int flags, int permissions) {
  path_ = std::move(path);
  const auto open_with = [&](int given) {
    return despite_signals([&] { return ::open(path_.c_str(), given | O_CLOEXEC, permissions); });
  };
  // A mapping needs the right to read too, if that can be had.
  int number = (flags & O_ACCMODE) == O_WRONLY ? open_with((flags & ~O_ACCMODE) | O_RDWR) : -1;
  if (number < 0) number = open_with(flags);
  if (number < 0) fail_to((flags & O_CREAT) != 0 ? "create" : "open", path_, errno);
  descriptor_ = Descriptor{number};
  struct stat status {};
  if (fstat(number, &status) != 0) fail_to("examine", path_, errno);
  if (S_ISDIR(status.st_mode)) fail_to("open", path_, EISDIR);
  is_regular_ = S_ISREG(status.st_mode);
  can_be_mapped_ = is_regular_ && is_local(file_system_of(number));
}

// A network file system may report only here that earlier writes were lost.
void SystemFile::close() {
  if (::close(descriptor_.release()) != 0 && errno != EINTR) fail_to("close", path_, errno);
}

bool SystemFile::is_on_nfs() const { return file_system_of(descriptor()) == NFS_SUPER_MAGIC; }

Count SystemFile::read(Count offset, std::span<std::byte> data) const {
  Count done = 0;
  while (done < std::ssize(data)) {
    const ssize_t got = despite_signals(
        [&] { return pread(descriptor(), data.data() + done, data.size() - done, offset + done); });
    if (got == 0) break;
    if (const int number = errno; got < 0)
      fail_to(fmt::format("read {} bytes at offset {} of", data.size() - done, offset + done), path_, number);
    done += got;
  }
  return done;
}

void SystemFile::write(Count offset, std::span<const std::byte> data) const {
  while (!data.empty()) {
    const ssize_t put =
        despite_signals([&] { return pwrite(descriptor(), data.data(), data.size(), offset); });
    if (const int number = put == 0 ? ENOSPC : errno; put <= 0)
      fail_to(fmt::format("write {} bytes at offset {} of", data.size(), offset), path_, number);
    data = data.subspan(put);
    offset += put;
  }
}

Count SystemFile::size() const {
  struct stat status {};
  if (despite_signals([&] { return fstat(descriptor(), &status); }) != 0)
    fail_to("find the size of", path_, errno);
  return status.st_size;
}

void SystemFile::resize(Count size) const {
  if (despite_signals([&] { return ftruncate(descriptor(), size); }) != 0) fail_to("resize", path_, errno);
}

void SystemFile::preallocate(Count size) const {
  if (size == 0) return;
  int number = EINTR;
  while (number == EINTR) number = posix_fallocate(descriptor(), 0, size);
  if (number != 0) fail_to(fmt::format("allocate {} bytes for", size), path_, number);
}

void SystemFile::sync() const {
  if (despite_signals([&] { return fsync(descriptor()); }) == 0) return;
  const bool has_no_disk = errno == EINVAL && !is_regular_;
  if (!has_no_disk) fail_to("flush", path_, errno);
}

SystemFile::Lock::Lock(const SystemFile& file, Range range, Direction direction)
    : file_{file}, range_{range}, among_threads_{file.lock_holder_} {
  if (set(direction == Direction::read ? F_RDLCK : F_WRLCK) != 0) fail_to("lock", file.path_, errno);
}

SystemFile::Lock::~Lock() { set(F_UNLCK); }

// These locks belong to the open file, so they survive the closing of the process's other descriptors for it.
int SystemFile::Lock::set(short type) const {
  struct flock lock {
    .l_type = type, .l_whence = SEEK_SET, .l_start = range_.start, .l_len = range_.length(), .l_pid = 0
  };
  return despite_signals([&] { return fcntl(file_.descriptor(), F_OFD_SETLKW, &lock); });
}

}  // namespace tessera::io
