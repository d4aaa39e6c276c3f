// Makes a btl of a network that carries packets, adding order, proof of the sender, and coalescing:
//
//   constexpr tessera_btl table =
//       btl_table<packets::Transport<Pigeons>>(TESSERA_BTL_RDMA | TESSERA_BTL_OTHER_JOBS);
//
// Pigeons derives from Fabric, and has a constructor that takes a Receiver& and may throw Declined.
#pragma once

#include <sys/timerfd.h>

#include <algorithm>
#include <list>
#include <tessera/packets/connection.hpp>

namespace tessera::plugin::packets {

template <class Network>
class Transport final : Receiver {
 public:
  using Endpoint = Connection;

  explicit Transport(const tessera_btl_host& host) : host_{host} {
    const Data address = network_.address();
    if (job().publish(address_key().c_str(), address.data(), address.size()) != MPI_SUCCESS)
      throw Declined{"the launcher cannot pass on addresses"};
  }

  static bool reaches(tessera_process peer) { return peer != job().self(); }

  Connection& connect(tessera_process peer) {
    if (const auto known = by_process_.find(peer); known != by_process_.end()) return *known->second;
    const void* address = nullptr;
    std::size_t bytes = 0;
    const int outcome = job().lookup(peer, address_key().c_str(), &address, &bytes);
    const bool has_ended = outcome == MPI_ERR_PROC_ABORTED;
    if (outcome != MPI_SUCCESS && !has_ended) throw Declined{"the peer does not run it"};
    const Link link = has_ended ? Link{} : network_.link_to({static_cast<const std::byte*>(address), bytes});
    const auto slot = static_cast<std::uint32_t>(by_slot_.size());
    Traffic& traffic = TESSERA_IS_OF_OTHER_JOB(peer) ? traffic_with_other_jobs_ : traffic_;
    Connection& connection =
        *by_slot_.emplace_back(std::make_unique<Connection>(host_, pool_, traffic, peer, link));
    by_process_.emplace(peer, &connection);
    if (has_ended) {
      connection.give_up("that process has ended");
    } else {
      connection.greet(slot);
    }
    watch(connection);
    return connection;
  }

  void* reserve(Connection& to, std::size_t bytes) {
    if (!to.is_open()) return nullptr;
    void* room = to.outbox.reserve(bytes);
    watch(to);
    return room;
  }

  void commit(Connection& to, std::uint32_t kind, tessera_frame_header header, std::size_t bytes) {
    to.append(kind, header, bytes);
    dispatch(to);
  }

  void commit_lazily(Connection& to, std::uint32_t kind, tessera_frame_header header, std::size_t bytes,
                     bool more_follows) {
    to.append(kind, header, bytes);
    if (!to.burst.has_begun()) bursting_.push_back(&to);
    to.burst.add(more_follows, to.outbox.held_back() >= coalesced_bytes, [&] { dispatch(to); });
  }

  void flush() {
    for (Connection* to : bursting_) {
      dispatch(*to);
      to->burst.end();
    }
    bursting_.clear();
  }

  bool send_directly(Connection& to, std::uint32_t kind, tessera_frame_header header, const void* payload,
                     std::size_t bytes) {
    const bool sent = to.send_directly(kind, header, {static_cast<const std::byte*>(payload), bytes});
    watch(to);
    return sent;
  }

  bool progress() {
    flush();
    bool worked = network_.progress();
    if (!watched_.empty()) worked |= advance_connections();
    if (!accesses_.empty()) worked |= finish_accesses();
    return worked;
  }

  // No descriptor tells when there is room again, so a timer ends the sleep while anything is under way.
  int prepare_to_sleep() {
    flush();
    if (!std::exchange(has_refused_access_, false) && is_quiet()) {
      const int descriptor = network_.prepare_to_sleep();
      return descriptor == Fabric::cannot_wake ? TESSERA_BTL_NO_DESCRIPTOR : descriptor;
    }
    constexpr itimerspec soon{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = 500'000}};
    timerfd_settime(timer_, 0, &soon, nullptr);
    return timer_;
  }

  bool count_traffic(std::uint64_t& sent, std::uint64_t& received) const {
    sent = traffic_.sent;
    received = traffic_.received;
    return is_quiet();
  }

  bool settle() {
    bool settled = true;
    for (const std::unique_ptr<Connection>& connection : by_slot_) {
      settled &= connection->settle();
      watch(*connection);
    }
    return settled;
  }

  void* register_memory(void* start, std::size_t bytes, const void*& key, std::size_t& key_bytes) {
    Data given;
    const Region region = network_.register_memory({static_cast<std::byte*>(start), bytes}, given);
    key = given.data();
    key_bytes = given.size();
    return region;
  }

  void deregister_memory(void* region) { network_.deregister_memory(region); }

  void* open_region(Connection& owner, const void* key, std::size_t key_bytes) {
    return network_.open_region(owner.outbox.link(), {static_cast<const std::byte*>(key), key_bytes});
  }

  void close_region(void* region) { network_.close_region(region); }

  bool put(Connection& to, const tessera_btl_access& access) {
    const Data data{static_cast<const std::byte*>(access.local), access.bytes};
    return start_access(to, access, [&](Transfer& transfer) {
      network_.put(to.outbox.link(), access.region, access.address, data, transfer);
    });
  }

  bool get(Connection& from, const tessera_btl_access& access) {
    const std::span place{static_cast<std::byte*>(access.local), access.bytes};
    return start_access(from, access, [&](Transfer& transfer) {
      network_.get(from.outbox.link(), access.region, access.address, place, transfer);
    });
  }

 private:
  struct Access {
    Transfer transfer;
    Connection* with;
    std::uint64_t* finished;
  };

  static constexpr std::size_t coalesced_bytes = 4096;
  static constexpr std::size_t most_accesses = 256;

  static std::string address_key() { return std::string{"btl_"} + this_component().name; }

  void on_packet(Data packet) override {
    const std::optional<Label> label = take<Label>(packet);
    if (label && label->slot < by_slot_.size() && label->ticket == by_slot_[label->slot]->inbox.ticket()) {
      Connection& from = *by_slot_[label->slot];
      from.inbox.accept(label->sequence, packet);
      return watch(from);
    }
    tessera_process sender = 0;
    const std::optional<Greeting> greeting = take<Greeting>(packet);
    if (!greeting || label->slot != Label::greeting ||
        label->ticket != ticket(greeting->sender, job().self()) ||
        job().process_named(greeting->sender, &sender) != MPI_SUCCESS)
      return verbose(1, "dropped a packet that did not prove to come from this job");
    try {
      connect(sender).on_greeting(*greeting);
    } catch (const Declined& declined) {
      fatal("cannot answer rank %u: %s", static_cast<unsigned>(sender), declined.reason);
    }
  }

  void dispatch(Connection& to) {
    to.outbox.dispatch();
    watch(to);
  }

  void watch(Connection& connection) {
    if (connection.is_idle()) return;
    connection.report_error();  // Before a send that has failed can look complete.
    if (!std::exchange(connection.watched, true)) watched_.push_back(&connection);
  }

  bool is_quiet() const { return watched_.empty() && accesses_.empty(); }

  bool advance_connections() {
    bool worked = false;
    // By index, since delivering a frame may add to the list.
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (std::size_t place = 0; place < watched_.size(); ++place) worked |= watched_[place]->advance();
    std::erase_if(watched_, [](Connection* connection) {
      connection->watched = !connection->is_idle();
      return !connection->watched;
    });
    return worked;
  }

  template <class Start>
  bool start_access(Connection& with, const tessera_btl_access& access, Start start) {
    if (!with.is_open() || accesses_.size() >= most_accesses) return false;
    Transfer& transfer = accesses_.emplace_back(Access{{}, &with, access.finished}).transfer;
    start(transfer);
    if (transfer.state != Transfer::State::unstarted) return true;
    accesses_.pop_back();
    has_refused_access_ = true;
    return false;
  }

  bool finish_accesses() {
    return accesses_.remove_if([](const Access& access) {
      if (access.transfer.state != Transfer::State::done) return false;
      if (access.transfer.error != nullptr) access.with->give_up(access.transfer.error);
      ++*access.finished;
      return true;
    }) > 0;
  }

  const tessera_btl_host& host_;
  Network network_{*this};
  PacketPool pool_{network_};
  Traffic traffic_;
  Traffic traffic_with_other_jobs_;  // Kept apart, since no launcher sees both sides of it.
  std::vector<std::unique_ptr<Connection>> by_slot_;
  std::unordered_map<tessera_process, Connection*> by_process_;
  std::vector<Connection*> watched_;
  std::vector<Connection*> bursting_;
  std::list<Access> accesses_;
  bool has_refused_access_ = false;
  int timer_ = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);  // Lasts until the process exits.
};

}  // namespace tessera::plugin::packets
