#include "instance/observation/trace_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <limits>

#include "core/error.hpp"

namespace tessera::observation {
namespace {

// The time at which a file was begun tells it from those of other jobs, whichever hosts share it.
constexpr std::string_view before_stamp = R"({"displayTimeUnit":"ns","otherData":{"began":")";
constexpr int stamp_digits = 19;
// It ends with an event, so that every further one can begin with a comma.
constexpr std::string_view after_stamp =
    R"("},"traceEvents":[)"
    "\n"
    R"({"name":"process_sort_index","ph":"M","pid":0,"tid":0,"args":{"sort_index":0}})";
constexpr off_t opening_bytes = before_stamp.size() + stamp_digits + after_stamp.size();
constexpr std::string_view closing = "\n]}\n";

// The wall clock minus the steady one. Of several readings, one is likely not to have been interrupted.
Nanoseconds wall_clock_lead() {
  Nanoseconds lead = std::numeric_limits<Nanoseconds>::min();
  for (int reading = 0; reading < 3; ++reading) {
    const std::chrono::nanoseconds wall{std::chrono::system_clock::now().time_since_epoch()};
    lead = std::max(lead, wall.count() - now());
  }
  return lead;
}

// 0 if the file has none.
Nanoseconds stamp_of(int file) {
  char digits[stamp_digits] = {};
  Nanoseconds stamp = 0;
  if (pread(file, digits, sizeof digits, before_stamp.size()) == sizeof digits)
    std::from_chars(std::begin(digits), std::end(digits), stamp);
  return stamp;
}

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

TraceFile::TraceFile(std::string path, bool (*is_first)(std::string_view text))
    : path_{std::move(path)},
      file_{open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666)} {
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
  // Whoever writes a stamp claims it, so one that is still unclaimed is an earlier job's.
  const auto claim = [&](Nanoseconds stamp) { return is_first(fmt::format("mpi_trace {}", stamp)); };
  const Nanoseconds lead = wall_clock_lead();
  Nanoseconds stamp = stamp_of(file_.get());
  if (stamp == 0 || claim(stamp)) {
    stamp = now() + lead;
    claim(stamp);
    if (ftruncate(file_.get(), 0) != 0) refuse(std::strerror(errno));
    const std::string opening = fmt::format("{}{:0{}}{}", before_stamp, stamp, stamp_digits, after_stamp);
    if (const int error = append_at(0, opening)) refuse(std::strerror(error));
  }
  constexpr std::chrono::nanoseconds margin =
      std::chrono::hours{1};  // For what began earlier, and slow clocks.
  clock_offset_ = lead - stamp + margin.count();
}

int TraceFile::append(std::string_view events) const {
  const FileLock lock{file_.get()};
  if (lock.error() != 0) return lock.error();
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (size < 0) return errno;
  if (size < opening_bytes + std::ssize(closing)) return ENODATA;  // Someone else has emptied it.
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
