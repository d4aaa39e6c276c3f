#include "trace_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <limits>
#include <optional>
#include <tessera/keyed_hash.hpp>

namespace tessera::trace {
namespace {

// Who began a file and when, which tells it from those of other jobs, whichever hosts share it.
struct Origin {
  std::uint64_t job = 0;
  Nanoseconds time = 0;
};

// The start of the file. It ends with an event, so that every further one can begin with a comma. Its length
// is fixed.
std::string opening(const Origin& origin) {
  return fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"origin":"{:016x} {:016x}"}},"traceEvents":[)"
                     "\n"
                     R"({{"name":"process_sort_index","ph":"M","pid":0,"tid":0,"args":{{"sort_index":0}}}})",
                     origin.job, origin.time);
}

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

std::optional<Origin> origin_of(int file) {
  std::string text = opening({});
  const std::size_t job = text.find('0');
  const std::size_t time = text.find(' ') + 1;
  if (pread(file, text.data(), text.size(), 0) != std::ssize(text)) return std::nullopt;
  Origin origin;
  std::from_chars(&text[job], &text.back(), origin.job, 16);
  std::from_chars(&text[time], &text.back(), origin.time, 16);
  return text == opening(origin) ? std::optional(origin) : std::nullopt;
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

TraceFile::TraceFile(std::string path)
    : path_{std::move(path)},
      file_{open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666)} {
  const auto refuse = [&](const char* reason) {
    throw StartFailure{
        MPI_ERR_IO,
        fmt::format(
            "cannot write the trace to \"{}\": {}. Give --trace (the parameter mpi_trace) another file.",
            path_, reason)};
  };
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) refuse(std::strerror(errno));
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");

  const FileLock lock{file_.get()};
  if (lock.error() != 0) refuse(std::strerror(lock.error()));
  // This is the same for the ranks of one MPI program, and does not give their secret away.
  constexpr std::uint64_t purpose = 0x6563617274;  // "trace"
  const std::uint64_t job = keyed_hash(services().job->secret(), {purpose});
  // A rank's script may run several programs in turn, which share the file. Whoever begins a file claims its
  // origin, so an origin that is still unclaimed is that of an earlier launch.
  const auto claim = [&](const Origin& origin) {
    return hook_services().is_first(fmt::format("mpi_trace {}", origin.time).c_str()) != 0;
  };
  const Nanoseconds lead = wall_clock_lead();
  std::optional<Origin> origin = origin_of(file_.get());
  if (!origin || (origin->job != job && claim(*origin))) {
    origin = Origin{job, now() + lead};
    claim(*origin);
    if (ftruncate(file_.get(), 0) != 0) refuse(std::strerror(errno));
    if (const int error = append_at(0, opening(*origin))) refuse(std::strerror(error));
  }
  // Keeps times positive for calls that began earlier, and on hosts whose clocks are behind.
  constexpr std::chrono::nanoseconds margin = std::chrono::hours{1};
  clock_offset_ = lead - origin->time + margin.count();
}

int TraceFile::append(std::string_view events) const {
  const FileLock lock{file_.get()};
  if (lock.error() != 0) return lock.error();
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (size < 0) return errno;
  if (size < std::ssize(opening({})) + std::ssize(closing)) return ENODATA;  // Someone else has emptied it.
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

}  // namespace tessera::trace
