#include "instance/observation/trace_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "core/error.hpp"

namespace tessera::observation {
namespace {

// It ends with an event, so that every further one can begin with a comma.
constexpr std::string_view opening =
    R"({"displayTimeUnit":"ns","traceEvents":[)"
    "\n"
    R"({"name":"process_sort_index","ph":"M","pid":0,"tid":0,"args":{"sort_index":0}})";
constexpr std::string_view closing = "\n]}\n";

class FileLock {
 public:
  explicit FileLock(int file) : file_{file} {
    while (flock(file_, LOCK_EX) != 0 && error_ == 0)
      if (errno != EINTR) error_ = errno;
  }
  ~FileLock() { flock(file_, LOCK_UN); }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  int error() const { return error_; }

 private:
  int file_;
  int error_ = 0;
};

int write_at(int file, off_t offset, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = pwrite(file, text.data(), text.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return errno;
    text.remove_prefix(static_cast<std::size_t>(written));
    offset += written;
  }
  return 0;
}

// To write beyond this limit would raise SIGXFSZ.
bool is_within_size_limit(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

}  // namespace

TraceFile::TraceFile(std::string path, bool (*is_first)())
    : path_{std::move(path)},
      file_{open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666)} {
  const auto refuse = [&](const char* reason) {
    fail(MPI_ERR_IO,
         "cannot write the trace to \"{}\": {}. Give --trace (the parameter mpi_trace) another file.", path_,
         reason);
  };
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) refuse(std::strerror(errno));
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");

  const FileLock lock{file_.get()};
  if (lock.error() != 0) refuse(std::strerror(lock.error()));
  if (!is_first()) return;
  if (ftruncate(file_.get(), 0) != 0) refuse(std::strerror(errno));
  if (const int error = append_at(0, opening)) refuse(std::strerror(error));
}

int TraceFile::append(std::string_view events) const {
  const FileLock lock{file_.get()};
  if (lock.error() != 0) return lock.error();
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (size < 0) return errno;
  if (size < std::ssize(opening) + std::ssize(closing)) return ENODATA;  // Someone else has emptied it.
  return append_at(size - std::ssize(closing), events);
}

int TraceFile::append_at(off_t offset, std::string_view text) const {
  if (!is_within_size_limit(offset + text.size() + closing.size())) return EFBIG;
  // In one write, since the process may be ended between two.
  const int error = write_at(file_.get(), offset, std::string{text}.append(closing));
  if (error != 0 && ftruncate(file_.get(), offset + std::ssize(closing)) == 0)
    write_at(file_.get(), offset, closing);
  return error;
}

}  // namespace tessera::observation
