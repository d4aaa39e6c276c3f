// The memfd of the launch protocol, as both the launcher and the ranks see it.
#pragma once

#include <sys/types.h>
#include <tessera/launch.h>

#include <atomic>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "core/os/descriptor.hpp"
#include "core/os/limits.hpp"

namespace tessera {

// For the fields that launch.h calls atomic.
template <typename T>
std::atomic_ref<T> atomic(T& field) {
  return std::atomic_ref<T>(field);
}

// Only the low byte of an exit status survives, and an abort must never look like success.
constexpr int abort_status(int code) { return (code & 0xff) != 0 ? code & 0xff : 1; }

std::string this_host_name();

// As /proc shows it. The pmi component "singleton" and the SDK's memory_watch.hpp look for it too.
inline constexpr const char* job_memfd_name = "tessera-job";

class JobMemory {
 public:
  struct Shape {
    std::span<const tessera_rank_entry> entries;  // By rank.
    int host = 0;
    int universe_size = 1;
    int usable_cpus = 1;
    int cpu_quota = 0;
    std::span<const std::string> host_names{};  // By host number. May stay empty if there is one host.
  };

  // Both throw an Error if they cannot.
  static JobMemory create(const Shape& shape);
  explicit JobMemory(Descriptor memfd);

  JobMemory(JobMemory&& other) noexcept;
  ~JobMemory();

  int descriptor() const { return memfd_.get(); }
  tessera_launch_header& header() const { return *reinterpret_cast<tessera_launch_header*>(start_); }
  std::span<const tessera_rank_entry> entries() const;
  std::span<tessera_rank_record> records() const;
  tessera_rank_notice* notice(int local_rank) const;  // Null if the launcher has made none.
  std::string interim_reports(int local_rank) const;
  const char* host_name(int host) const;

  std::span<const std::int32_t> deaths() const;
  void announce_death(int rank) const;  // Only the launcher calls this, once per rank.

  // True for only the first of the host's processes to ask about this text.
  bool first_to_say(std::string_view text) const;

  // Call after a rank's count of rounds has risen to `rounds`. Frees the previous round's memory if all ranks
  // have left it.
  void free_finished_round(std::uint32_t rounds) const;

  void add_mask(const Cpus& cpus) const;  // Once for each rank.
  int usable_cpus() const;                // Of all ranks together.
  bool looks_oversubscribed() const;
  // Like looks_oversubscribed, but the first answer is final and holds for all ranks.
  bool settle_oversubscription() const;

  // See launch.h. A holder is a pid, 0 for one in an unrelated pid namespace, or `nobody`.
  static constexpr pid_t nobody = -1;
  void take_lock(int byte) const;
  pid_t lock_holder(int byte) const;

 private:
  Descriptor memfd_;
  ino_t inode_ = 0;
  std::byte* start_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace tessera
