#include "core/shm/job_memory.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/shm/arena.hpp"
#include "core/sync/wait.hpp"

namespace tessera {
namespace {

static_assert(sizeof(tessera_rank_record) == 10 * 64);

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

[[noreturn]] void cannot(const char* what) {
  fail(MPI_ERR_NO_MEM, "cannot {} the job's shared memory: {}", what, std::strerror(errno));
}

std::uint64_t random_cookie() {
  std::uint64_t cookie = 0;
  if (::getrandom(&cookie, sizeof cookie, GRND_NONBLOCK) == sizeof cookie) return cookie;
  return stable_hash({reinterpret_cast<const char*>(::getauxval(AT_RANDOM)), 16});
}

// As large as a file may be, since only the pages in use cost anything.
Descriptor make_sparse_memfd(std::uint64_t least_bytes) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const std::uint64_t bytes = std::min<std::uint64_t>(limit.rlim_cur, std::uint64_t{1} << 52);
  if (bytes < least_bytes)
    fail(MPI_ERR_NO_MEM,
         "the limit on file sizes, {} bytes, leaves no room for the job's shared memory. Raise it with "
         "\"ulimit -f\".",
         bytes);

  Descriptor memfd(::memfd_create(job_memfd_name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!memfd) cannot("create");
  // Shell scripts redirect descriptors below 10 without checking whether they are in use.
  if (Descriptor higher(::fcntl(memfd.get(), F_DUPFD_CLOEXEC, 10)); higher) memfd = std::move(higher);
  if (::ftruncate(memfd.get(), static_cast<off_t>(bytes)) != 0) cannot("size");
  if (::fcntl(memfd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) cannot("seal");
  return memfd;
}

void write_at(const Descriptor& file, std::uint64_t offset, std::span<const std::byte> data) {
  const ssize_t written = ::pwrite(file.get(), data.data(), data.size(), static_cast<off_t>(offset));
  if (written != std::ssize(data)) cannot("fill");
}

struct flock lock_on(int byte) {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_start = byte;
  lock.l_len = 1;
  return lock;
}

}  // namespace

std::string this_host_name() {
  char name[TESSERA_LAUNCH_NAME_BYTES] = "";
  return ::gethostname(name, sizeof name - 1) == 0 && name[0] != '\0' ? name : "localhost";
}

JobMemory JobMemory::create(const Shape& shape) {
  tessera_launch_header header{};
  header.cookie = random_cookie();
  header.version = TESSERA_LAUNCH_VERSION;
  header.size = sizeof header;
  header.job_size = static_cast<int>(shape.entries.size());
  for (const tessera_rank_entry& entry : shape.entries)
    header.local_size += entry.locality.host == shape.host;
  header.universe_size = shape.universe_size;
  header.host = shape.host;
  this_host_name().copy(header.host_name, sizeof header.host_name - 1);
  header.usable_cpus = shape.usable_cpus;
  header.cpu_quota = shape.cpu_quota;
  header.entries_offset = round_up(sizeof header, 64);
  header.records_offset = round_up(header.entries_offset + shape.entries.size_bytes(), 128);
  header.host_count = std::max(static_cast<int>(shape.host_names.size()), 1);
  header.host_names_offset = header.records_offset + header.local_size * sizeof(tessera_rank_record);
  header.deaths_offset = header.host_names_offset + header.host_count * sizeof header.host_name;
  header.notices_offset =
      round_up(header.deaths_offset + header.job_size * sizeof(std::int32_t), ::getpagesize());
  header.arena_offset =
      round_up(header.notices_offset + header.local_size * sizeof(tessera_rank_notice), ::getpagesize());

  Descriptor memfd = make_sparse_memfd(header.arena_offset + Arena::smallest_size());
  if (::fallocate(memfd.get(), 0, 0, static_cast<off_t>(header.notices_offset)) != 0 && errno != EINTR)
    cannot("allocate");
  write_at(memfd, 0, std::as_bytes(std::span(&header, 1)));
  write_at(memfd, header.entries_offset, std::as_bytes(shape.entries));
  for (int host = 0; host < header.host_count; ++host) {
    std::string_view name = header.host_name;
    if (!shape.host_names.empty()) name = shape.host_names[host];
    write_at(memfd, header.host_names_offset + host * sizeof header.host_name,
             std::as_bytes(std::span(name.substr(0, sizeof header.host_name - 1))));
  }
  return JobMemory(std::move(memfd));
}

JobMemory::JobMemory(Descriptor memfd) : memfd_(std::move(memfd)) {
  struct stat status {};
  if (::fstat(descriptor(), &status) != 0) cannot("find");
  inode_ = status.st_ino;
  if (::pread(descriptor(), &bytes_, sizeof bytes_, offsetof(tessera_launch_header, arena_offset)) < 0)
    cannot("read");
  void* start = ::mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor(), 0);
  if (start == MAP_FAILED) cannot("map");
  start_ = static_cast<std::byte*>(start);
}

JobMemory::JobMemory(JobMemory&& other) noexcept
    : memfd_(std::move(other.memfd_)),
      inode_(other.inode_),
      start_(std::exchange(other.start_, nullptr)),
      bytes_(other.bytes_) {}

JobMemory::~JobMemory() {
  if (start_) ::munmap(start_, bytes_);
}

std::span<const tessera_rank_entry> JobMemory::entries() const {
  return {reinterpret_cast<const tessera_rank_entry*>(start_ + header().entries_offset),
          static_cast<std::size_t>(header().job_size)};
}

std::span<tessera_rank_record> JobMemory::records() const {
  return {reinterpret_cast<tessera_rank_record*>(start_ + header().records_offset),
          static_cast<std::size_t>(header().local_size)};
}

tessera_rank_notice* JobMemory::notice(int local_rank) const {
  if (header().notices_offset == 0) return nullptr;
  return reinterpret_cast<tessera_rank_notice*>(start_ + header().notices_offset) + local_rank;
}

// By pread, which unlike the mapping gives no memory to a page that nobody has written.
std::string JobMemory::interim_reports(int local_rank) const {
  constexpr std::uint64_t longest = 16 << 20;
  const auto number_at = [&](std::uint64_t place) {
    std::uint64_t number = 0;
    return ::pread(descriptor(), &number, sizeof number, static_cast<off_t>(place)) > 0 ? number : 0;
  };
  const std::uint64_t place = number_at(header().notices_offset + local_rank * sizeof(tessera_rank_notice) +
                                        offsetof(tessera_rank_notice, reports_offset));
  std::string reports(place != 0 ? std::min(number_at(place), longest) : 0, '\0');
  if (reports.empty()) return reports;
  const auto start = static_cast<off_t>(place + sizeof place);
  return ::pread(descriptor(), reports.data(), reports.size(), start) == std::ssize(reports) ? reports : "";
}

const char* JobMemory::host_name(int host) const {
  return reinterpret_cast<const char*>(start_ + header().host_names_offset) +
         host * sizeof header().host_name;
}

std::span<const std::int32_t> JobMemory::deaths() const {
  return {reinterpret_cast<const std::int32_t*>(start_ + header().deaths_offset),
          atomic(header().death_count).load(std::memory_order_acquire)};  // Pairs with announce_death.
}

void JobMemory::announce_death(int rank) const {
  reinterpret_cast<std::int32_t*>(start_ + header().deaths_offset)[deaths().size()] = rank;
  ++atomic(header().death_count);
  for (tessera_rank_record& record : records()) wake(&record.doorbell);
}

bool JobMemory::first_to_say(std::string_view text) const {
  const std::uint64_t hash = stable_hash(text);
  for (std::uint64_t& slot : header().messages_said) {
    std::uint64_t found = 0;
    if (atomic(slot).compare_exchange_strong(found, hash)) return true;
    if (found == hash) return false;
  }
  return true;  // The table is full, and a message printed twice is better than none.
}

void JobMemory::free_finished_round(std::uint32_t rounds) const {
  if (rounds < 2) return;
  std::uint32_t most = rounds;
  for (tessera_rank_record& record : records()) {
    const std::uint32_t theirs = atomic(record.round).load();
    if (theirs < rounds) return;
    most = std::max(most, theirs);
  }
  Arena::free_round(descriptor(), header().arena_offset, rounds - 2, most - 1);
}

void JobMemory::add_mask(const Cpus& cpus) const {
  std::uint64_t words[TESSERA_LAUNCH_CPU_WORDS] = {};
  for (const int cpu : cpus) words[cpu / 64 % TESSERA_LAUNCH_CPU_WORDS] |= std::uint64_t{1} << cpu % 64;
  for (int word = 0; word < TESSERA_LAUNCH_CPU_WORDS; ++word)
    if (words[word] != 0) atomic(header().mask_union[word]).fetch_or(words[word]);
  ++atomic(header().masks_added);
}

int JobMemory::usable_cpus() const {
  tessera_launch_header& job = header();
  int cpus = job.usable_cpus;
  if (atomic(job.masks_added).load() >= static_cast<std::uint32_t>(job.local_size)) {
    cpus = 0;
    for (std::uint64_t& word : job.mask_union) cpus += std::popcount(atomic(word).load());
  }
  return job.cpu_quota > 0 ? std::min(cpus, job.cpu_quota) : cpus;
}

bool JobMemory::looks_oversubscribed() const { return header().local_size > usable_cpus(); }

bool JobMemory::settle_oversubscription() const {
  const auto oversubscription = atomic(header().oversubscription);
  if (std::uint32_t found = oversubscription.load(); found == TESSERA_OVERSUBSCRIPTION_UNDECIDED)
    oversubscription.compare_exchange_strong(
        found, looks_oversubscribed() ? TESSERA_OVERSUBSCRIBED : TESSERA_NOT_OVERSUBSCRIBED);
  return oversubscription.load() == TESSERA_OVERSUBSCRIBED;
}

void JobMemory::take_lock(int byte) const {
  struct flock lock = lock_on(byte);
  if (::fcntl(descriptor(), F_SETLK, &lock) != 0) cannot("lock");
}

pid_t JobMemory::lock_holder(int byte) const {
  struct flock lock = lock_on(byte);
  if (::fcntl(descriptor(), F_GETLK, &lock) != 0) return 0;
  if (lock.l_type != F_UNLCK) return lock.l_pid;
  // The user's program may have closed our descriptor and opened something else, which proves nothing.
  struct stat status {};
  return ::fstat(descriptor(), &status) == 0 && status.st_ino == inode_ ? nobody : 0;
}

}  // namespace tessera
