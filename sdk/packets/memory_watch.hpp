// Tells when addresses have lost their pages, so that a registration of those pages is not used again.
//
// The kernel reports each munmap, mremap, madvise or brk through a userfaultfd, and holds the caller until
// the report has been read. So no function is patched, no signal is used, and a bare system call is seen too.
// The memory is watched for write faults and never protected, so it has none.
#pragma once

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>
#include <tessera/descriptor.hpp>
#include <tessera/linux.hpp>
#include <tessera/quiet_thread.hpp>
#include <vector>

namespace tessera::plugin::packets {

struct AddressRange {
  static AddressRange pages_of(const void* first, std::size_t bytes) {
    static const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    const auto address = reinterpret_cast<std::uintptr_t>(first);
    return {address / page * page, (address + bytes + page - 1) / page * page};
  }

  std::size_t size() const { return end - start; }
  bool contains(AddressRange other) const { return start <= other.start && other.end <= end; }
  bool overlaps(AddressRange other) const { return start < other.end && other.start < end; }

  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
};

// A line of /proc/self/maps.
struct ListedMapping {
  explicit ListedMapping(const std::string& line) {
    char dash = 0;
    std::string skipped;
    std::istringstream{line} >> std::hex >> range.start >> dash >> range.end >> rights >> skipped >>
        skipped >> inode >> path;
  }

  AddressRange range;
  std::string rights;
  std::string inode;
  std::string path;
};

class MemoryWatch {
 public:
  // A kernel that has UFFD_USER_MODE_ONLY also leaves pinned pages with the parent at a fork.
  MemoryWatch()
      : events_{static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY))} {
    uffdio_api api{UFFD_API, UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP,
                   0};
    if (!stop_ || probe_ == MAP_FAILED || ioctl(events_.get(), UFFDIO_API, &api) != 0 || !enrol(probe_page()))
      return;
    reader_ = start_quiet_thread([this] { read_events(); });
  }
  MemoryWatch(const MemoryWatch&) = delete;
  MemoryWatch& operator=(const MemoryWatch&) = delete;
  ~MemoryWatch() {
    if (probe_ != MAP_FAILED) munmap(probe_, 1);
    if (!works()) return;
    withdraw_all();
    eventfd_write(stop_.get(), 1);
    reader_.join();
  }

  bool works() const { return reader_.joinable(); }

  // Returns whether every later loss of these pages will be reported.
  bool watch(AddressRange pages) {
    const auto holds_pages = [&](const Mappings& mappings) { return mappings.range.contains(pages); };
    auto known = std::ranges::find_if(known_, holds_pages);
    // Nothing tells when a mapping that is not watched goes away.
    if (known != known_.end() && !known->are_watched && ++known->refusals > most_refusals) {
      known_.erase(known);
      known = known_.end();
    }
    if (known == known_.end()) {
      if (known_.size() == most_known) known_.erase(known_.begin());
      known = known_.insert(known_.end(), enrol_mappings_of(pages));
    }
    // Once more, since another thread may have replaced parts of those mappings while they were being read.
    return known->are_watched && enrol(pages);
  }

  bool has_news() const { return recorded_.load(std::memory_order_relaxed) != taken_; }

  // Calls `on_loss` with each range that has lost its pages. Returns false if a loss may be yet to be
  // reported.
  template <class OnLoss>
  bool take_news(OnLoss on_loss) {
    // Another thread's munmap frees its addresses before it reports. The kernel refuses this call meanwhile.
    uffdio_writeprotect nothing{{probe_page().start, probe_page().size()}, UFFDIO_WRITEPROTECT_MODE_DONTWAKE};
    const bool is_settled = ioctl(events_.get(), UFFDIO_WRITEPROTECT, &nothing) == 0;
    while (is_reading_.load()) std::this_thread::yield();
    for (const std::uint64_t recorded = recorded_.load(); taken_ != recorded; ++taken_) {
      Loss loss = losses_[taken_ % losses_.size()].get();
      if (recorded_.load() - taken_ >= losses_.size()) {  // It may have been overwritten.
        loss = {{0, UINTPTR_MAX}, true};
        taken_ = recorded - 1;
      }
      if (loss.is_unmapped)
        std::erase_if(known_, [&](const Mappings& mappings) { return mappings.range.overlaps(loss.range); });
      on_loss(loss.range);
    }
    return is_settled;
  }

 private:
  // One or more mappings that adjoin.
  struct Mappings {
    AddressRange range;
    bool are_watched = false;
    int refusals = 0;
  };

  struct Loss {
    AddressRange range;
    bool is_unmapped;
  };

  // All accesses are sequentially consistent, so one that sees a later loss's words also sees `recorded_`
  // grow.
  struct SharedLoss {
    Loss get() const { return {{start, end}, is_unmapped}; }
    void set(const Loss& loss) {
      start = loss.range.start;
      end = loss.range.end;
      is_unmapped = loss.is_unmapped;
    }

    std::atomic<std::uintptr_t> start;
    std::atomic<std::uintptr_t> end;
    std::atomic<bool> is_unmapped;
  };

  static constexpr std::size_t most_known = 64;
  static constexpr int most_refusals = 256;

  AddressRange probe_page() const { return AddressRange::pages_of(probe_, 1); }

  bool enrol(AddressRange range) const {
    uffdio_register request{{range.start, range.size()}, UFFDIO_REGISTER_MODE_WP, 0};
    return ioctl(events_.get(), UFFDIO_REGISTER, &request) == 0;
  }

  // Enrolling part of a mapping would split it, and the program's mremap of the whole would then fail. A
  // file's pages can be taken away through the file, with no report. So of mapped files only the job's memory
  // is suitable, since Tessera never does that.
  Mappings enrol_mappings_of(AddressRange pages) const {
    AddressRange whole{pages.start, pages.start};
    bool are_suitable = true;
    std::ifstream maps{"/proc/self/maps"};
    for (std::string line; whole.end < pages.end && std::getline(maps, line);) {
      const auto [range, rights, inode, path] = ListedMapping{line};
      if (range.end <= whole.end) continue;
      if (range.start > whole.end) break;
      whole = {std::min(whole.start, range.start), range.end};
      are_suitable &=
          (rights == "rw-p" && inode == "0") || (rights == "rw-s" && path == "/memfd:tessera-job");
    }
    if (whole.end < pages.end) return {pages};
    return {whole, are_suitable && enrol(whole)};
  }

  // Nothing may be watched once nobody reads. The reader itself discards memory as it ends, and closing the
  // descriptor is no help while a forked child has a copy. Watched mappings grow and move, so all are tried.
  void withdraw_all() const {
    std::ifstream maps{"/proc/self/maps"};
    for (std::string line; std::getline(maps, line);) {
      const AddressRange range = ListedMapping{line}.range;
      uffdio_range request{range.start, range.size()};
      // Older kernels would withdraw another userfaultfd's mapping too, but all refuse to enrol it.
      if (enrol(range)) ioctl(events_.get(), UFFDIO_UNREGISTER, &request);
    }
  }

  // A thread that frees memory waits for this one, perhaps with malloc's lock. So it allocates and locks
  // nothing.
  void read_events() {
    keep_descriptors_to_itself();
    pollfd watched[] = {{events_.get(), POLLIN, 0}, {stop_.get(), POLLIN, 0}};
    while (poll(watched, 2, -1) < 0 || (watched[1].revents == 0 && watched[0].revents == POLLIN)) {
      is_reading_ = true;  // Before the read lets the other thread go on.
      if (uffd_msg event{}; read(events_.get(), &event, sizeof event) == sizeof event) {
        losses_[recorded_ % losses_.size()].set(loss_in(event));
        ++recorded_;
      }
      is_reading_ = false;
    }
  }

  // A program may close all its descriptors, and must then neither wait for a report that nobody reads, nor
  // have this thread read its files. So the thread gets a table of its own, with only these two in it.
  void keep_descriptors_to_itself() const {
    const auto [low, high] = std::minmax({events_.get(), stop_.get()});
    if (syscall(SYS_close_range, high + 1, ~0U, CLOSE_RANGE_UNSHARE) != 0) return;
    syscall(SYS_close_range, low + 1, high - 1, 0);
    if (low > 0) syscall(SYS_close_range, 0, low - 1, 0);
  }

  static Loss loss_in(const uffd_msg& event) {
    if (event.event == UFFD_EVENT_REMAP)
      return {{event.arg.remap.from, event.arg.remap.from + event.arg.remap.len}, true};
    return {{event.arg.remove.start, event.arg.remove.end}, event.event != UFFD_EVENT_REMOVE};
  }

  Descriptor events_;
  Descriptor stop_{eventfd(0, EFD_CLOEXEC)};
  void* probe_ = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::vector<Mappings> known_;

  std::array<SharedLoss, 256> losses_{};
  std::atomic<std::uint64_t> recorded_{0};
  std::uint64_t taken_ = 0;
  std::atomic<bool> is_reading_{false};
  std::thread reader_;
};

}  // namespace tessera::plugin::packets
