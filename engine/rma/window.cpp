#include "engine/rma/window.hpp"

#include "engine/messaging/worker.hpp"
#include "engine/rma/neighbour_access.hpp"
#include "engine/rma/rdma_link.hpp"
#include "runtime/job.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera::rma {

SharedSegment& SharedSegment::operator=(SharedSegment&& other) noexcept {
  std::swap(owner_, other.owner_);
  std::swap(key_, other.key_);
  std::swap(bytes_, other.bytes_);
  std::swap(start_, other.start_);
  return *this;
}

SharedSegment::~SharedSegment() {
  if (start_ != nullptr) runtime::arena_of(owner_).detach_segment(key_, bytes_, start_);
}

SharedSegment SharedSegment::create(Count bytes) {
  SharedSegment segment;
  segment.bytes_ = static_cast<std::size_t>(bytes);
  if (runtime::job_services().create_segment(segment.bytes_, &segment.key_, &segment.start_) != MPI_SUCCESS)
    fail(MPI_ERR_NO_MEM, "{} has not enough memory for a window of {} bytes", runtime::host_name(), bytes);
  return segment;
}

SharedSegment SharedSegment::attach(Process owner, std::uint64_t key, Count bytes) {
  SharedSegment segment;
  segment.owner_ = owner;
  segment.key_ = key;
  segment.bytes_ = static_cast<std::size_t>(bytes);
  if (runtime::arena_of(owner).attach_segment(key, segment.bytes_, &segment.start_) != MPI_SUCCESS)
    fail(MPI_ERR_NO_MEM, "cannot map {} bytes of another rank's window; check \"ulimit -v\"", bytes);
  return segment;
}

Window::Window(Ref<Communicator> own_communicator, Flavour flavour)
    : communicator_{std::move(own_communicator)},
      batch_sender_{communicator_->worker()},
      flavour_{static_cast<int>(flavour)} {
  communicator_->stands_for = this;
  communicator_->error_handler = fatal_error_handler();
  set_name("");
  shared_targets = {.controls = {lone_control_.get()},
                    .doorbells = {nullptr},
                    .own = 0,
                    .communicator = communicator_.get()};
}

Window::~Window() {
  targets = {};
  if (directory_ != nullptr) {
    directory_->remove_all(owner_of_memory(*communicator_));
    directory_->remove_all(owner_of_control(*communicator_));
  }
  runtime::free_shared(shared_control_);
  communicator_->stands_for = MPI_WIN_NULL;
}

runtime::HeapPlace Window::share_control() {
  shared_control_ = runtime::allocate_shared(sizeof(Control), alignof(Control));
  if (shared_control_ == nullptr) return {};
  shared_targets.controls = {new (shared_control_) Control{}};
  return runtime::place_in_heap(shared_control_, sizeof(Control));
}

std::byte* Window::map_from_heap(runtime::HeapPlace place) {
  std::shared_ptr<std::byte> start = communicator_->worker().single_copy.heap_mappings.map(place);
  if (!start) fail(MPI_ERR_NO_MEM, "cannot map another rank's part of the window; check \"ulimit -v\"");
  return heap_mappings_.emplace_back(std::move(start)).get();
}

void Window::map(Target& target) {
  if (target.size > 0 && flavour() == Flavour::create) {
    target.memory = map_from_heap({target.segment, static_cast<std::uint64_t>(target.offset_in_segment)});
  } else if (target.size > 0) {
    const Process owner = communicator_->group().process(target.rank);
    const Count offset = target.offset_in_segment;
    target.memory = keep(SharedSegment::attach(owner, target.segment, offset + target.size)) + offset;
  }
  target.is_mapped = true;
}

RemoteTarget& Window::remote_target(Rank rank) {
  std::unique_ptr<RemoteTarget>& remote = targets[rank].remote;
  if (!remote) {
    auto neighbour = targets[rank].has_control() ? std::make_unique<NeighbourAccess>(*this, rank) : nullptr;
    remote = std::make_unique<RemoteTarget>(*this, rank, batch_sender_, std::move(neighbour));
    remote_ranks_.push_back(rank);
  }
  return *remote;
}

bool Window::note_if_on_device(const void* start, Count bytes) {
  if (bytes == 0 || !accelerator::has_driver() || !accelerator::memory_at(start)) return false;
  own_control().has_device_memory = true;
  own().is_shared = false;
  return true;
}

void Window::attach(const void* start, Count bytes) {
  if (flavour() != Flavour::dynamic)
    fail(MPI_ERR_RMA_FLAVOR, "win was not made by MPI_Win_create_dynamic, so nothing can be attached to it");
  const bool is_on_device = note_if_on_device(start, bytes);
  attached_.attach(start, bytes, own_control().journal);
  if (directory_ != nullptr && !is_on_device)
    directory_->add(owner_of_memory(*communicator_), start, static_cast<std::size_t>(bytes));
}

void Window::detach(const void* start) {
  if (flavour() != Flavour::dynamic)
    fail(MPI_ERR_RMA_FLAVOR, "win was not made by MPI_Win_create_dynamic, so nothing is attached to it");
  attached_.detach(start, own_control().journal);
  if (directory_ != nullptr) directory_->remove(owner_of_memory(*communicator_), start);
}

bool Window::offers(Count offset, Count bytes) {
  Count end = 0;
  if (bytes < 0 || __builtin_add_overflow(offset, bytes, &end)) return false;
  return flavour() == Flavour::dynamic ? attached_.holds(offset, end) : offset >= 0 && end <= own().size;
}

void Window::open_to_rdma() {
  if (std::ssize(ranks_with_control) == communicator_->size) return;
  directory_ = directory_for(*communicator_);
  if (directory_ == nullptr) return;
  directory_->add(owner_of_control(*communicator_), &own_control(), sizeof(Control));
  const auto bytes = has_device_memory() ? 0 : static_cast<std::size_t>(own().size);
  directory_->add(owner_of_memory(*communicator_), own().memory, bytes);
}

bool Window::get_predefined_attribute(int key, void*& value) {
  switch (key) {
    case MPI_WIN_BASE:
      value = own().memory;
      return true;
    case MPI_WIN_SIZE:
      value = &(size_ = own().size);
      return true;
    case MPI_WIN_DISP_UNIT:
      value = &(unit_ = static_cast<int>(own().unit));
      return true;
    case MPI_WIN_CREATE_FLAVOR:
      value = &flavour_;
      return true;
    case MPI_WIN_MODEL:
      value = &model_;
      return true;
    default:
      return false;
  }
}

// Names the window's communicator too, so that error messages about it describe the window.
void Window::set_name(std::string_view text) {
  name_ = text;
  const int size = communicator_->size;
  communicator_->name =
      text.empty() ? fmt::format("a window of {} rank{}", size, size == 1 ? "" : "s") : "the window " + name_;
}

}  // namespace tessera::rma
