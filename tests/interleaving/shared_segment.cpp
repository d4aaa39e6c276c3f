#include "shared_segment.hpp"

#include "components/bcol/sm/shared_segment.hpp"
#include "explorer.hpp"
#include "layout.hpp"
#include "waiting.hpp"

namespace tessera {

// All ranks know where the memory is, and so need no messages.
plugin::Task bcol_sm::Mapping::share(plugin::Team, std::size_t bytes_per_rank, Need) {
  using namespace interleaving;
  key_ = charge_ = bytes_ = bytes_per_rank;
  start_ = bytes_ >= usual_buffer_bytes ? layout::data_buffers() : layout::flag_slots();
  return {};
}

void bcol_sm::Mapping::detach() { start_ = nullptr; }

namespace interleaving::segment {
namespace {

bcol_sm::SharedSegment* shared = nullptr;
std::uint64_t round = 0;

void await(auto done) {
  wait_until([] { return false; }, done);
}

std::uint64_t& payload_of(int rank) { return *reinterpret_cast<std::uint64_t*>(shared->payload(rank)); }

void begin_round(std::int64_t bytes) {
  ++round;
  shared->begin_round(bytes, bytes);
}

void post() {
  await([] { return shared->has_room(); });
  payload_of(shared->rank()) = round;
  shared->post();
  shared->wake_all();
}

void read_post_of(int rank) {
  int error = MPI_SUCCESS;
  bcol_sm::SharedSegment::Posts posts = shared->post_of(rank);
  await([&] { return posts.have_come(error); });
  if (error != MPI_SUCCESS || payload_of(rank) != round) report(wrong_post);
}

}  // namespace

void join(int rank, int size) {
  auto* doorbells = new std::vector<tessera_doorbell*>(size);
  for (int other = 0; other < size; ++other) (*doorbells)[other] = &layout::record_of(other).doorbell;
  shared = new bcol_sm::SharedSegment(rank, *doorbells, bcol_sm::usual_buffer_bytes, 1);
  const tessera_team team{};
  (void)shared->share_slots(plugin::Team{team, 0}, bcol_sm::Need::of_communicator);
  (void)shared->share_buffers(plugin::Team{team, 0}, bcol_sm::Need::of_communicator);
}

void broadcast(int root, std::int64_t bytes) {
  begin_round(bytes);
  if (shared->rank() == root)
    post();
  else
    read_post_of(root);
  shared->end_round();
}

void exchange_among_all(std::int64_t bytes) {
  begin_round(bytes);
  post();
  for (int rank = 0; rank < shared->size(); ++rank) read_post_of(rank);
  shared->note_all_began();
  shared->end_round();
}

}  // namespace interleaving::segment
}  // namespace tessera
