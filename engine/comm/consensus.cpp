#include "engine/comm/consensus.hpp"

#include <bit>

#include "engine/p2p/probe.hpp"
#include "engine/p2p/send.hpp"

namespace tessera {
namespace {

// No user's tag is negative, and this is no wildcard.
constexpr Tag round_tag = -100;

Ref<Request> start_sending(Communicator& communicator, Rank to, Tag tag, const std::string& text) {
  return send_nonblocking(Buffer::of_bytes(text.data(), std::ssize(text)),
                          {communicator, to, tag, Traffic::setup});
}

std::string receive_text(Communicator& communicator, Rank from, Tag tag) {
  const Ref<Message> message =
      probe_and_claim({communicator, from, tag, Traffic::setup}, MPI_STATUS_IGNORE, Patience::wait);
  std::string text(message->bytes, '\0');
  complete(*start_receive(Buffer::of_bytes(text.data(), message->bytes), *message));
  return text;
}

// In a binomial tree a rank's parent is this far below it, and its children are nearer powers of two above.
Rank reach_of(const Communicator& communicator) {
  const Rank rank = communicator.rank;
  return rank == 0 ? static_cast<Rank>(std::bit_ceil(static_cast<unsigned>(communicator.size)))
                   : rank & -rank;
}

}  // namespace

std::string gather_texts(Communicator& communicator, std::string own, const Merge& merge) {
  const Rank rank = communicator.rank;
  const Rank reach = reach_of(communicator);
  for (Rank distance = 1; distance < reach && rank + distance < communicator.size; distance *= 2)
    own = merge(std::move(own), receive_text(communicator, rank + distance, round_tag));
  if (rank != 0) complete(*start_sending(communicator, rank - reach, round_tag, own));
  return own;
}

std::string broadcast_text(Communicator& communicator, std::string text) {
  const Rank rank = communicator.rank;
  const Rank reach = reach_of(communicator);
  if (rank != 0) text = receive_text(communicator, rank - reach, round_tag);
  for (Rank distance = reach / 2; distance > 0; distance /= 2)
    if (rank + distance < communicator.size)
      complete(*start_sending(communicator, rank + distance, round_tag, text));
  return text;
}

std::string exchange_texts(Communicator& communicator, Rank peer, Tag tag, const std::string& text) {
  const Ref<Request> sending = start_sending(communicator, peer, tag, text);
  std::string answer = receive_text(communicator, peer, tag);
  complete(*sending);
  return answer;
}

}  // namespace tessera
