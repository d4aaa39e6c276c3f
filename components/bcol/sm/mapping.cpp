#include "mapping.hpp"

#include <atomic>

namespace tessera::bcol_sm {

using namespace plugin;

namespace {

const Param<Bytes> memory_limit{
    "memory_limit", 64_MiB,
    "Shared memory per rank for all communicators together; those beyond it use messages"};

// A mapping counts as at least this, so that the limit also keeps their number far below the kernel's.
constexpr std::size_t least_charge = 32_KiB;

constinit std::atomic<std::size_t> charged{0};

struct SegmentKey {
  std::uint64_t key;
  bool made;
};

const tessera_job_services& job() { return *services().job; }

}  // namespace

Task Mapping::share(Team team, std::size_t bytes_per_rank, Need need) {
  bytes_ = bytes_per_rank * static_cast<std::size_t>(team.size());
  charge_ = std::max(bytes_per_rank, least_charge);
  const bool affordable = charged + charge_ <= memory_limit / (need == Need::of_persistent_call ? 2 : 1);
  void* memory = nullptr;
  SegmentKey offer{};
  bool attached = false;
  const Buffer offer_buffer = Buffer::of_bytes(&offer, sizeof offer);
  const Buffer vote = Buffer::of_bytes(&attached, sizeof attached);

  if (team.rank() == 0) {
    attached = offer.made = affordable && job().create_segment(bytes_, &offer.key, &memory) == MPI_SUCCESS;
    bool unanimous = attached;
    for (Rank rank = 1; rank < team.size(); ++rank) co_await team.send(offer_buffer, rank);
    for (Rank rank = 1; rank < team.size(); ++rank) {
      co_await team.receive(vote, rank);
      unanimous &= attached;
    }
    attached = unanimous;
    for (Rank rank = 1; rank < team.size(); ++rank) co_await team.send(vote, rank);
  } else {
    co_await team.receive(offer_buffer, 0);
    attached = offer.made && affordable && job().attach_segment(offer.key, bytes_, &memory) == MPI_SUCCESS;
    co_await team.send(vote, 0);
    co_await team.receive(vote, 0);
  }

  key_ = offer.key;
  start_ = memory;
  if (start_ != nullptr) charged += charge_;
  if (attached) co_return;
  detach();
  note("some communicators use messages, for want of shared memory; see %s", memory_limit.full_name());
}

void Mapping::detach() {
  if (start_ == nullptr) return;
  job().detach_segment(key_, bytes_, std::exchange(start_, nullptr));
  charged -= charge_;
}

}  // namespace tessera::bcol_sm
