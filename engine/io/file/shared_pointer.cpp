#include "engine/io/file/shared_pointer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>

#include "core/os/files.hpp"
#include "core/os/random.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/io/system/lock_reach.hpp"
#include "engine/messaging/progress.hpp"

namespace tessera::io {
namespace {

constexpr const char* memfd_name = "tessera-file-pointer";

std::span<std::byte> bytes_of(Count& value) { return std::as_writable_bytes(std::span{&value, 1}); }

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// All zeros if there is none.
struct stat status_of_folder(const std::string& path) {
  const Unlocked unlocked;
  struct stat folder {};
  stat(folder_of(path).c_str(), &folder);
  return folder;
}

// Whether trying a lock on the data tells how locks work in its folder, and would not wait for another
// program.
bool can_try_locks_on(const SystemFile& data, const struct stat& folder) {
  const Unlocked unlocked;
  struct stat file {};
  return fstat(data.descriptor(), &file) == 0 && file.st_dev == folder.st_dev &&
         !data.is_locked_by_another(range_of_lock_trials);
}

}  // namespace

void SharedPointer::Unmap::operator()(Cell* cell) const { munmap(cell, sizeof *cell); }

void SharedPointer::create(Communicator& communicator, const Setting& setting) {
  if (communicator.size == 1) {
    private_cell_.value = setting.start;
    value_ = &private_cell_.value;
    return;
  }
  if (setting.is_on_one_host && !failure_of([&] { create_in_memory(communicator, setting.start); })) return;
  mapping_.reset();
  agreed_value_ = setting.start;
  if (const Failure failure = failure_of([&] { prepare_file(communicator, setting); })) {
    if (file_ && !is_open_on_all_ranks_) delete_name();
    file_.reset();
    obstacle_ = failure->what();
  }
}

void SharedPointer::map(int descriptor) {
  void* address = mmap(nullptr, sizeof(Cell), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) fail(MPI_ERR_NO_MEM, "cannot map the shared file pointer");
  mapping_.reset(static_cast<Cell*>(address));
}

void SharedPointer::create_in_memory(Communicator& communicator, Count start) {
  struct {
    int process = 0;
    int descriptor = -1;
    std::uint64_t token = 0;
  } place;
  Descriptor memory;
  const auto make_cell = [&] {
    memory = Descriptor{memfd_create(memfd_name, MFD_CLOEXEC)};
    place = {getpid(), memory.get(), random_value<std::uint64_t>()};
    const Cell cell{start, place.token};
    if (write(memory.get(), &cell, sizeof cell) != sizeof cell) fail(MPI_ERR_NO_MEM, "no shared memory");
    map(memory.get());
  };
  const auto find_cell = [&] {
    memory = open_memfd_of(place.process, place.descriptor, memfd_name);
    Cell cell{};
    if (pread(memory.get(), &cell, sizeof cell, 0) != sizeof cell || cell.token != place.token)
      fail(MPI_ERR_ACCESS, "the memory of rank 0 is out of reach");
    map(memory.get());
  };
  Failure failure = communicator.rank == 0 ? failure_of(make_cell) : Failure{};
  take_from_first_rank(communicator, place);
  if (communicator.rank != 0) failure = failure_of(find_cell);
  agree(communicator, failure);
  value_ = &mapping_->value;
}

// Only all ranks together can find out whether they have one folder, and whether its locks reach all hosts.
// If the data file cannot show that, the pointer's file is made at once.
void SharedPointer::prepare_file(Communicator& communicator, const Setting& setting) {
  enum Figure { inode, complement_of_inode, token, is_lazy };
  const struct stat folder = status_of_folder(setting.data_path);
  folder_inode_ = folder.st_ino;
  Figures figures = to_compare(static_cast<Count>(folder_inode_));
  const Failure failure = failure_of([&] {
    if (communicator.rank != 0) return;
    figures[token] = static_cast<Count>(random_value<std::uint64_t>() >> 1);
    figures[is_lazy] = !setting.will_be_used && can_try_locks_on(setting.data, folder) ? 1 : 0;
  });
  figures = agree(communicator, failure, figures);
  path_ = fmt::format("{}.tessera-pointer-{:016x}", folder_of(setting.data_path), figures[token]);

  if (figures[is_lazy] == 1 && figures[inode] == ~figures[complement_of_inode]) {
    if (locks_reach_all_ranks(communicator, setting.data, setting.allowed)) return;
    if (setting.allowed == Direction::write) fail(MPI_ERR_UNSUPPORTED_OPERATION, "{}", why_locks_fall_short);
  }
  agree(communicator, communicator.rank == 0 ? failure_of([&] { open_file(O_CREAT | O_EXCL); }) : Failure{});
  open_file_together(communicator, 0);
  if (!locks_reach_all_ranks(communicator, *file_))
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "{}", why_locks_fall_short);
}

void SharedPointer::open_file(int flags) {
  if (file_) return;
  ++threads_opening_;
  auto opened = std::make_unique<SystemFile>();
  const Failure failure = failure_of([&] {
    // Other ranks may have the file in a folder that has been renamed since.
    if ((flags & O_CREAT) != 0 && status_of_folder(path_).st_ino != folder_inode_)
      fail(MPI_ERR_IO, "\"{}\" is no longer the folder that the file was opened in", folder_of(path_));
    const Unlocked unlocked;
    opened->open(path_, {.flags = O_RDWR | O_NOFOLLOW | flags, .permissions = 0600});
  });
  --threads_opening_;
  if (failure) throw Error{*failure};
  if (!file_) file_ = std::move(opened);  // Another thread may have been faster.
}

void SharedPointer::open_file_together(Communicator& communicator, int flags) {
  const Failure failure = failure_of([&] { open_file(flags); });
  // Where hosts reach the file over a network, it must be one of them that deletes it, and not the server.
  const Count bid =
      !failure && file_->has_trait(TESSERA_FS_DEFERS_DELETION) ? communicator.size - communicator.rank : 0;
  const Count best_bid = agree(communicator, failure, {bid})[0];
  if (best_bid > 0 ? bid == best_bid : communicator.rank == 0) delete_name();
  is_open_on_all_ranks_ = true;
}

void SharedPointer::delete_name() {
  const Unlocked unlocked;
  unlink(path_.c_str());
}

// After a death the survivors do not close together. One that is still writing would make a new file, and
// start again from an old position.
void SharedPointer::destroy(const Communicator& communicator) {
  const bool has_name = file_ && !is_open_on_all_ranks_;
  value_ = nullptr;
  mapping_.reset();
  file_.reset();
  obstacle_ = "the file is closed";
  if (has_name && !communicator.has_failure) delete_name();
}

// The first rank to need the pointer's file creates it.
Count SharedPointer::advance_in_file(Count etypes) {
  wait_until([&] { return is_open_on_all_ranks_ || !is_changing_together_; },
             [] { return "for another thread's collective use of the shared file pointer"; });
  if (const Failure failure = failure_of([&] { open_file(O_CREAT); }))
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "the ranks have no shared file pointer: {}", failure->what());
  Count before = agreed_value_;
  const Unlocked unlocked;
  const SystemFile::Lock lock{*file_, Range{0, sizeof(Count)}, Direction::write};
  file_->read(0, bytes_of(before));
  if (Count after = before + etypes; after != before) file_->write(0, bytes_of(after));
  return before;
}

Count SharedPointer::get() { return obstacle_.empty() ? advance(0) : agreed_value_; }

Count SharedPointer::advance(Count etypes) {
  if (value_ != nullptr) return std::atomic_ref{*value_}.fetch_add(etypes);
  if (!obstacle_.empty())
    fail(MPI_ERR_UNSUPPORTED_OPERATION,
         "the ranks can use their shared file pointer only in collective calls: {}", obstacle_);
  return advance_in_file(etypes);
}

// While the ranks change their copies, no thread may begin a file from the old value.
Count SharedPointer::change_together(Communicator& communicator, const Change& change) {
  Count before = 0;
  is_changing_together_ = true;
  const Failure failure = failure_of([&] {
    if (value_ == nullptr && obstacle_.empty() && !is_open_on_all_ranks_) join_file_if_any(communicator);
    before = change_on_last_rank(communicator, change);
  });
  is_changing_together_ = false;
  if (failure) throw Error{*failure};
  return before;
}

void SharedPointer::join_file_if_any(Communicator& communicator) {
  wait_until([&] { return threads_opening_ == 0; },
             [] { return "for another thread to open the shared file pointer"; });
  if (agree(communicator, {}, {file_ ? 1 : 0})[0] != 0) open_file_together(communicator, O_CREAT);
}

Count SharedPointer::change_on_last_rank(Communicator& communicator, const Change& change) {
  const bool is_copied = value_ == nullptr && !file_;
  Count before = 0;
  Count after = 0;
  const Failure failure = failure_of([&] {
    if (communicator.rank != communicator.size - 1) return;
    before = is_copied ? agreed_value_ : get();
    after = change(before);
    // By the difference, so that what another thread has added meanwhile is not lost.
    if (!is_copied) before = advance(after - before);
  });
  const Figures values = agree(communicator, failure, {before, after});
  if (is_copied) agreed_value_ = values[1];
  return values[0];
}

}  // namespace tessera::io
