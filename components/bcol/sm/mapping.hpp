#pragma once

#include <tessera/coll.hpp>

namespace tessera::bcol_sm {

// A program may have thousands of persistent collectives, so they leave half of the memory to the others.
enum class Need { of_communicator, of_persistent_call };

// Zeroed memory that all of a team's ranks have mapped, or none.
class Mapping {
 public:
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { detach(); }

  // Collective. The ranks vote, so if one cannot map the segment, none uses it.
  plugin::Task share(plugin::Team team, std::size_t bytes_per_rank, Need need);

  std::byte* start() const { return static_cast<std::byte*>(start_); }
  explicit operator bool() const { return start_ != nullptr; }

 private:
  void detach();

  void* start_ = nullptr;
  std::uint64_t key_ = 0;
  std::size_t bytes_ = 0;
  std::size_t charge_ = 0;
};

}  // namespace tessera::bcol_sm
