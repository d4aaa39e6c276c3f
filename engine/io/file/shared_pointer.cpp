#include "engine/io/file/shared_pointer.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <optional>

#include "core/os/files.hpp"
#include "core/os/random.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/io/system/lock_reach.hpp"

namespace tessera::io {
namespace {

constexpr const char* memfd_name = "tessera-file-pointer";

std::span<std::byte> bytes_of(Count& value) { return std::as_writable_bytes(std::span{&value, 1}); }

// Deletes a file, at the latest when it goes out of scope.
struct TemporaryName {
  ~TemporaryName() { remove(); }

  void remove() {
    const Unlocked unlocked;
    if (!path.empty()) unlink(std::exchange(path, {}).c_str());
  }

  std::string path;
};

}  // namespace

void SharedPointer::Unmap::operator()(Cell* cell) const { munmap(cell, sizeof *cell); }

void SharedPointer::create(Communicator& communicator, bool on_one_host, const std::string& data_path,
                           Count start) {
  if (communicator.size == 1) {
    private_cell_.value = start;
    value_ = &private_cell_.value;
    return;
  }
  if (on_one_host && !failure_of([&] { create_in_memory(communicator, start); })) return;
  mapping_.reset();
  if (const Failure failure = failure_of([&] { create_in_file(communicator, data_path, start); })) {
    destroy();
    why_missing_ = failure->what();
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

void SharedPointer::create_in_file(Communicator& communicator, const std::string& data_path, Count start) {
  const bool is_first = communicator.rank == 0;
  std::uint64_t token = 0;
  Failure failure = is_first ? failure_of([&] { token = random_value<std::uint64_t>(); }) : Failure{};
  take_from_first_rank(communicator, token);
  const std::string path =
      fmt::format("{}.tessera-pointer-{:016x}", data_path.substr(0, data_path.rfind('/') + 1), token);

  TemporaryName name;
  const auto open_file = [&](int flags) {
    file_ = std::make_unique<SystemFile>();
    const Unlocked unlocked;
    file_->open(path, {.flags = O_RDWR | flags, .permissions = 0600});
  };
  const auto create_file = [&] {
    open_file(O_CREAT | O_EXCL);
    name.path = path;
    set(start);
  };
  if (is_first && !failure) failure = failure_of(create_file);
  agree(communicator, failure);
  if (!is_first) failure = failure_of([&] { open_file(0); });

  // Where hosts reach the file over a network, it must be one of them that deletes it, and not the server.
  const Count bid =
      !failure && file_->has_trait(TESSERA_FS_DEFERS_DELETION) ? communicator.size - communicator.rank : 0;
  const Count best_bid = agree(communicator, failure, {bid})[0];
  if (best_bid > 0) name.path = bid == best_bid ? path : "";
  name.remove();
  has_locks_ = locks_reach_all_ranks(communicator, *file_);
}

void SharedPointer::destroy() {
  value_ = nullptr;
  mapping_.reset();
  file_.reset();
}

template <class Change>
Count SharedPointer::change_in_file(Change change) {
  if (!file_) fail(MPI_ERR_UNSUPPORTED_OPERATION, "the ranks have no shared file pointer: {}", why_missing_);
  const Unlocked unlocked;
  std::optional<SystemFile::Lock> lock;
  if (has_locks_) lock.emplace(*file_, Range{0, sizeof(Count)}, Direction::write);
  Count before = 0;
  file_->read(0, bytes_of(before));
  if (Count after = change(before); after != before) file_->write(0, bytes_of(after));
  return before;
}

Count SharedPointer::advance(Count etypes) {
  if (file_ && !has_locks_) {
    fail(MPI_ERR_UNSUPPORTED_OPERATION,
         "the ranks can use their shared file pointer only in collective calls: {}", why_locks_fall_short);
  }
  return advance_for_all(etypes);
}

Count SharedPointer::advance_for_all(Count etypes) {
  if (value_ != nullptr) return std::atomic_ref{*value_}.fetch_add(etypes);
  return change_in_file([&](Count before) { return before + etypes; });
}

void SharedPointer::set(Count etypes) {
  if (value_ != nullptr) return std::atomic_ref{*value_}.store(etypes);
  change_in_file([&](Count) { return etypes; });
}

}  // namespace tessera::io
