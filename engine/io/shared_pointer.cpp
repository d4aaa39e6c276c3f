#include "engine/io/shared_pointer.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>

#include "core/files.hpp"
#include "core/random.hpp"
#include "engine/collective/vote.hpp"

namespace tessera::io {
namespace {

constexpr const char* memfd_name = "tessera-file-pointer";

std::span<std::byte> bytes_of(Count& value) { return std::as_writable_bytes(std::span{&value, 1}); }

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
  const std::string folder = data_path.substr(0, data_path.rfind('/') + 1);
  std::uint64_t token = 0;
  const auto open_file = [&](int flags) {
    file_ = std::make_unique<SystemFile>();
    const Unlocked unlocked;
    file_->open(fmt::format("{}.tessera-pointer-{:016x}", folder, token), O_RDWR | flags, 0600);
  };
  agree(communicator, failure_of([&] {
          if (communicator.rank != 0) return;
          token = random_value<std::uint64_t>();
          open_file(O_CREAT | O_EXCL);
          name_to_remove_ = file_->path();
          set(start);
        }));
  take_from_first_rank(communicator, token);
  const auto open_elsewhere = [&] {
    if (communicator.rank != 0) open_file(0);
  };
  agree(communicator, failure_of(open_elsewhere));
  if (communicator.rank == 0 && !file_->is_on_nfs()) unlink(std::exchange(name_to_remove_, {}).c_str());
}

void SharedPointer::destroy() {
  value_ = nullptr;
  mapping_.reset();
  file_.reset();
  if (!name_to_remove_.empty()) unlink(std::exchange(name_to_remove_, {}).c_str());
}

template <class Change>
Count SharedPointer::change_in_file(Change change) {
  if (!file_) fail(MPI_ERR_UNSUPPORTED_OPERATION, "the ranks have no shared file pointer: {}", why_missing_);
  const Unlocked unlocked;
  const SystemFile::Lock lock{*file_, {0, sizeof(Count)}, Direction::write};
  Count before = 0;
  file_->read(0, bytes_of(before));
  if (Count after = change(before); after != before) file_->write(0, bytes_of(after));
  return before;
}

Count SharedPointer::advance(Count etypes) {
  if (value_ != nullptr) return std::atomic_ref{*value_}.fetch_add(etypes);
  return change_in_file([&](Count before) { return before + etypes; });
}

void SharedPointer::set(Count etypes) {
  if (value_ != nullptr) return std::atomic_ref{*value_}.store(etypes);
  change_in_file([&](Count) { return etypes; });
}

}  // namespace tessera::io
