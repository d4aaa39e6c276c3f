#include "board.hpp"

#include "components/bcol/sm/board.hpp"
#include "explorer.hpp"
#include "layout.hpp"
#include "waiting.hpp"

namespace tessera {

// All ranks know where the memory is, and so need no messages.
plugin::Task bcol_sm::Segment::share(plugin::Team, std::size_t bytes_per_rank) {
  using namespace interleaving;
  key_ = charge_ = bytes_ = bytes_per_rank;
  start_ = bytes_ == shelf_bytes ? layout::shelves() : layout::cards();
  return {};
}

void bcol_sm::Segment::detach() { start_ = nullptr; }

namespace interleaving::board {
namespace {

bcol_sm::Board* shared_board = nullptr;
std::uint64_t round = 0;

void await(auto done) {
  wait_until([] { return false; }, done);
}

std::uint64_t& payload_of(int rank) { return *reinterpret_cast<std::uint64_t*>(shared_board->payload(rank)); }

void begin_round(std::int64_t bytes) {
  ++round;
  shared_board->begin_round(bytes, bytes);
}

void post() {
  await([] { return shared_board->has_room(); });
  payload_of(shared_board->rank()) = round;
  shared_board->post();
  shared_board->wake_all();
}

void read_post_of(int rank) {
  int error = MPI_SUCCESS;
  bcol_sm::Board::Posts posts = shared_board->post_of(rank);
  await([&] { return posts.have_come(error); });
  if (error != MPI_SUCCESS || payload_of(rank) != round) report(wrong_post);
}

}  // namespace

void join(int rank, int size) {
  auto* doorbells = new std::vector<tessera_doorbell*>(size);
  for (int other = 0; other < size; ++other) (*doorbells)[other] = &layout::record_of(other).doorbell;
  shared_board = new bcol_sm::Board(rank, *doorbells, 1);
  const tessera_team team{};
  (void)shared_board->share_cards(plugin::Team{team, 0});
  (void)shared_board->share_shelves(plugin::Team{team, 0});
}

void broadcast(int root, std::int64_t bytes) {
  begin_round(bytes);
  if (shared_board->rank() == root)
    post();
  else
    read_post_of(root);
  shared_board->end_round();
}

void exchange_among_all(std::int64_t bytes) {
  begin_round(bytes);
  post();
  for (int rank = 0; rank < shared_board->size(); ++rank) read_post_of(rank);
  shared_board->note_all_began();
  shared_board->end_round();
}

}  // namespace interleaving::board
}  // namespace tessera
