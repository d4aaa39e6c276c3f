#include "tests/simulator/network.hpp"

#include <tessera/abi.h>

#include <algorithm>
#include <utility>

#include "engine/objects/op/services.hpp"

namespace tessera::simulator {

struct Network::Transfer : tessera_request {
  int owner = 0;
  tessera_buffer buffer{};
  std::unique_ptr<std::byte[]> packed;  // Of an eager send, to which `buffer` then points.
  Depth depth;
  bool is_receive = false;
  bool abandoned = false;
  int error = MPI_SUCCESS;
  std::shared_ptr<Transfer> as_request;  // Itself, until the plugin finishes it.
};

std::size_t Network::HashRoute::operator()(const Route& route) const {
  std::size_t hash = 0;
  for (const int part : {route.context, route.from, route.to, route.tag}) hash = hash * 1'000'003 + part;
  return hash;
}

Network::Network(const Placement& placement, std::uint64_t seed, std::function<void(int)> wake)
    : placement_{placement},
      random_{seed},
      eager_halves_{static_cast<unsigned>(seed % 3)},
      wake_{std::move(wake)},
      depths_(placement.localities.size()),
      bytes_by_rank_(placement.localities.size()) {}

void Network::count(const Route& route, Transfer& message) {
  const std::int64_t bytes = message.buffer.count * message.buffer.type->size;
  const auto add_to = [&](Traffic::Amount& amount, int& depth) {
    amount.rounds = std::max(amount.rounds, ++depth);
    ++amount.messages;
    amount.bytes += bytes;
  };
  message.depth = depths_[route.from];
  add_to(traffic_.all, message.depth.all);
  if (placement_.host(route.from) != placement_.host(route.to))
    add_to(traffic_.between_hosts, message.depth.between_hosts);
  bytes_by_rank_[route.from] += bytes;
  bytes_by_rank_[route.to] += bytes;
}

tessera_request* Network::send(const Route& route, const tessera_buffer& buffer) {
  const auto message = std::make_shared<Transfer>();
  message->owner = route.from;
  message->buffer = buffer;
  count(route, *message);
  channels_[route].sends.push_back(message);
  in_flight_.push_back(route);
  if (random_() % 2 >= eager_halves_) {
    message->as_request = message;
    return message.get();
  }
  const std::int64_t bytes = buffer.count * buffer.type->size;
  message->packed = std::make_unique_for_overwrite<std::byte[]>(bytes);
  data_services().pack(&buffer, 0, bytes, message->packed.get());
  message->buffer = {message->packed.get(), bytes, data_services().byte_type()};
  return nullptr;
}

tessera_request* Network::receive(const Route& route, const tessera_buffer& buffer) {
  const auto request = std::make_shared<Transfer>();
  request->owner = route.to;
  request->buffer = buffer;
  request->is_receive = true;
  request->as_request = request;
  channels_[route].receives.push_back(request);
  match(route);
  return request.get();
}

// Only now does the rank depend on the message, however early that came.
int Network::finish(tessera_request* request) {
  const std::shared_ptr<Transfer> transfer = std::move(static_cast<Transfer*>(request)->as_request);
  transfer->abandoned = transfer->complete == 0;
  if (transfer->is_receive) {
    Depth& depth = depths_[transfer->owner];
    depth.all = std::max(depth.all, transfer->depth.all);
    depth.between_hosts = std::max(depth.between_hosts, transfer->depth.between_hosts);
  }
  return transfer->error;
}

void Network::deliver_one(bool prefer_newest) {
  const Route route = take_any(in_flight_, random_, prefer_newest);
  ++channels_[route].arrived;
  match(route);
}

void Network::match(const Route& route) {
  Channel& channel = channels_[route];
  if (channel.arrived == 0 || channel.receives.empty()) return;
  Transfer& message = *channel.sends.front();
  Transfer& receive = *channel.receives.front();
  if (!message.abandoned && !receive.abandoned)
    receive.error = data_services().copy(&message.buffer, &receive.buffer);
  receive.depth = message.depth;
  for (Transfer* transfer : {&message, &receive}) {
    transfer->complete = 1;
    if (transfer->as_request) wake_(transfer->owner);
  }
  channel.sends.pop_front();
  channel.receives.pop_front();
  --channel.arrived;
  if (channel.sends.empty() && channel.receives.empty()) channels_.erase(route);
}

Traffic Network::take_traffic() {
  traffic_.most_bytes_of_one_rank = std::ranges::max(bytes_by_rank_);
  std::ranges::fill(bytes_by_rank_, 0);
  std::ranges::fill(depths_, Depth{});
  return std::exchange(traffic_, {});
}

}  // namespace tessera::simulator
