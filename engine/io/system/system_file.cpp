#include "engine/io/system/system_file.hpp"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "core/base/error.hpp"
#include "core/mca/framework.hpp"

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

// These locks belong to the open file, so they survive the closing of the process's other descriptors for it.
int set_lock_at_once(int descriptor, Range range, short type) {
  struct flock lock {
    type, SEEK_SET, range.start, range.length(), 0
  };
  return despite_signals([&] { return fcntl(descriptor, F_OFD_SETLK, &lock); });
}

int open_descriptor(const fs::Driver& driver, const tessera_fs_file& file, const OpenOptions& options) {
  const auto open_with = [&](int flags) {
    return despite_signals([&] { return driver.calls.open(&file, flags | O_CLOEXEC, options.permissions); });
  };
  // A mapping needs the right to read too, if that can be had.
  const int number =
      (options.flags & O_ACCMODE) == O_WRONLY ? open_with((options.flags & ~O_ACCMODE) | O_RDWR) : -1;
  return number >= 0 ? number : open_with(options.flags);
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
  fs::refresh_path(path, fs::Existence::unknown);
  if (despite_signals([&] { return unlink(path.c_str()); }) != 0) fail_to("delete", path, errno);
}

void SystemFile::open(std::string path, const OpenOptions& options) {
  path_ = std::move(path);
  const fs::Choice choice = fs::choose(fs::refresh_path(path_, options.existence));
  shared_.size = sizeof(tessera_fs_file);
  shared_.descriptor = -1;
  shared_.path = path_.c_str();
  shared_.type = choice.type;
  shared_.is_private = options.is_private ? 1 : 0;
  shared_.hints = options.hints;
  shared_.hint = [](const tessera_fs_file* file, const char* key) -> const char* {
    const KeyValues* hints = static_cast<const Shared*>(file)->hints;
    return hints != nullptr ? hints->get(key).value_or(std::string_view{}).data() : nullptr;
  };

  const int number = open_descriptor(*choice.driver, shared_, options);
  if (const int error = errno; number < 0)
    fail_to((options.flags & O_CREAT) != 0 ? "create" : "open", path_, error);
  descriptor_ = Descriptor{number};
  shared_.descriptor = number;
  struct stat status {};
  if (fstat(number, &status) != 0) fail_to("examine", path_, errno);
  if (S_ISDIR(status.st_mode)) fail_to("open", path_, EISDIR);
  is_regular_ = S_ISREG(status.st_mode);
  if (!is_regular_) return;
  if (despite_signals([&] { return choice.driver->calls.prepare(&shared_); }) != 0)
    fail_to("prepare", path_, errno);
  driver_ = choice.driver;
  shared_.hints = nullptr;
  if (stripe_size() < 0 || stripe_size() > largest_buffer)
    blame("fs", driver_->name,
          fmt::format("gives {} as stripe_size, which must be from 0 to 1 GiB", stripe_size()));
}

void SystemFile::release() { std::exchange(driver_, &fs::plain_driver())->calls.release(&shared_); }

void SystemFile::check_length(const char* function, Count returned, std::size_t asked) const {
  if (std::cmp_greater(returned, asked))
    blame("fs", driver_->name, fmt::format("returns {} from a {} of {} bytes", returned, function, asked));
}

// A network file system may report only here that earlier writes were lost.
void SystemFile::close() {
  release();
  if (::close(descriptor_.release()) != 0 && errno != EINTR) fail_to("close", path_, errno);
}

Count SystemFile::read(Count offset, std::span<std::byte> data) const {
  Count done = 0;
  while (done < std::ssize(data)) {
    const std::span<std::byte> rest = data.subspan(done);
    const Count got = despite_signals(
        [&] { return driver_->calls.read(&shared_, offset + done, rest.data(), rest.size()); });
    check_length("read", got, rest.size());
    if (got == 0) break;
    if (const int number = errno; got < 0)
      fail_to(fmt::format("read {} bytes at offset {} of", rest.size(), offset + done), path_, number);
    done += got;
  }
  return done;
}

void SystemFile::write(Count offset, std::span<const std::byte> data) const {
  note_change();
  while (!data.empty()) {
    const Count put =
        despite_signals([&] { return driver_->calls.write(&shared_, offset, data.data(), data.size()); });
    check_length("write", put, data.size());
    if (const int number = put == 0 ? ENOSPC : errno; put <= 0)
      fail_to(fmt::format("write {} bytes at offset {} of", data.size(), offset), path_, number);
    data = data.subspan(put);
    offset += put;
  }
}

Count SystemFile::size() const {
  const Count size = despite_signals([&] { return driver_->calls.get_size(&shared_); });
  if (size < 0) fail_to("find the size of", path_, errno);
  return size;
}

void SystemFile::resize(Count size) const {
  note_change();
  if (despite_signals([&] { return driver_->calls.resize(&shared_, size); }) != 0)
    fail_to("resize", path_, errno);
}

void SystemFile::preallocate(Count size) const {
  if (size == 0) return;
  note_change();
  if (despite_signals([&] { return driver_->calls.allocate(&shared_, size); }) == 0) return;
  const int number = errno;
  fail_to(fmt::format("allocate {} bytes for", size), path_, number);
}

int SystemFile::flush() const {
  has_unsynced_changes_ = false;
  if (despite_signals([&] { return driver_->calls.sync(&shared_); }) == 0) return 0;
  note_change();
  return errno;
}

void SystemFile::sync() const {
  const int number = flush();
  const bool has_no_disk = number == EINVAL && !is_regular_;
  if (number != 0 && !has_no_disk) fail_to("flush", path_, number);
}

void SystemFile::sync_changes() const {
  if (!has_unsynced_changes_) return;
  if (const int number = flush(); number != 0 && number != EINVAL) fail_to("flush", path_, number);
}

bool SystemFile::is_locked_by_another(Range range) const {
  struct flock lock {
    F_WRLCK, SEEK_SET, range.start, range.length(), 0
  };
  return despite_signals([&] { return fcntl(descriptor(), F_OFD_GETLK, &lock); }) == 0 &&
         lock.l_type != F_UNLCK;
}

SystemFile::Lock::Lock(const SystemFile& file, Range range, Direction direction)
    : file_{file}, range_{range}, among_threads_{file.lock_holder_} {
  const int type = direction == Direction::read ? F_RDLCK : F_WRLCK;
  if (despite_signals(
          [&] { return file.driver_->calls.lock(&file.shared_, range.start, range.length(), type); }) != 0)
    fail_to("lock", file.path_, errno);
}

SystemFile::Lock::~Lock() { set_lock_at_once(file_.descriptor(), range_, F_UNLCK); }

}  // namespace tessera::io
