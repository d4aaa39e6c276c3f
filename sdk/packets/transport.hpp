// Makes a btl of a network that carries packets, adding order, proof of the sender, coalescing, bulk
// transfers and a cache of registrations:
//
//   constexpr tessera_btl table =
//       btl_table<packets::Transport<Pigeons>>(TESSERA_BTL_RDMA | TESSERA_BTL_OTHER_JOBS);
//
// Pigeons derives from Fabric, and has a constructor that takes a Receiver& and may throw Declined.
#pragma once

#include <sys/timerfd.h>

#include <algorithm>
#include <tessera/packets/accesses.hpp>
#include <tessera/packets/bulk.hpp>

namespace tessera::plugin::packets {

template <class Network>
class Transport final : Receiver {
 public:
  using Endpoint = Connection;

  explicit Transport(const tessera_btl_host& host) : host_{host} {
    const Data address = network_.address();
    if (job().publish(address_key().c_str(), address.data(), address.size()) != MPI_SUCCESS)
      throw Declined{"the launcher cannot pass on addresses"};
    if (pool_.limits.has_atomics) job().publish(atomics_key().c_str(), "", 0);
  }

  static bool reaches(tessera_process peer) { return peer != job().self(); }

  Connection& connect(tessera_process peer) {
    if (const auto known = by_process_.find(peer); known != by_process_.end()) return *known->second;
    const void* address = nullptr;
    std::size_t bytes = 0;
    const int outcome = job().lookup(peer, address_key().c_str(), &address, &bytes);
    const bool has_ended = outcome == MPI_ERR_PROC_ABORTED;
    if (outcome != MPI_SUCCESS && !has_ended) throw Declined{"the peer does not run it"};
    if (has_ended) return add_lost_connection(peer, "that process has ended");
    Link link{};
    try {
      link = network_.link_to({static_cast<const std::byte*>(address), bytes});
    } catch (const Declined& declined) {
      // The peer may have just died. The next btl finds that out, unless the user has chosen this one.
      if (job().tolerates_faults() == 0 || this_component().requested == 0) throw;
      return add_lost_connection(peer, declined.reason);
    }
    Connection& connection = add_connection(peer, link);
    connection.has_atomics = pool_.limits.has_atomics &&
                             job().lookup(peer, atomics_key().c_str(), &address, &bytes) == MPI_SUCCESS;
    connection.greet(first_slot_ + static_cast<std::uint32_t>(by_slot_.size() - 1));
    watch(connection);
    return connection;
  }

  [[gnu::flatten]] void* reserve(Connection& to, std::size_t bytes) {
    if (!to.is_open()) return nullptr;
    void* room = to.outbox.reserve(bytes);
    if (room == nullptr) watch(to);
    return room;
  }

  static void fill(Connection& to, std::byte*, const std::byte* from, std::size_t bytes) {
    to.outbox.borrow_payload({from, bytes});
  }

  [[gnu::flatten]] void commit(Connection& to, std::uint32_t kind, tessera_frame_header header,
                               std::size_t bytes) {
    to.append(kind, header, bytes);
    dispatch(to);
  }

  void commit_lazily(Connection& to, std::uint32_t kind, tessera_frame_header header, std::size_t bytes,
                     bool more_follows) {
    to.append(kind, header, bytes);
    if (!to.burst.has_begun()) bursting_.push_back(&to);
    to.burst.add(more_follows, to.outbox.held_back() >= coalesced_bytes, [&] { dispatch(to); });
    to.outbox.copy_payload();
  }

  void flush() {
    if (bursting_.empty()) return;
    for (Connection* to : bursting_) {
      dispatch(*to);
      to->burst.end();
    }
    bursting_.clear();
  }

  bool send_bulk(Connection& to, tessera_btl_transfer& transfer) {
    return may_use_buffers_in_place() && bulk_.send(to, transfer);
  }

  bool receive_bulk(Connection* from, tessera_btl_transfer& transfer) {
    if (transfer.bytes > 0 && may_use_buffers_in_place()) return bulk_.receive(*from, transfer);
    bulk_.decline(transfer);
    return false;
  }

  void withdraw_bulk(tessera_btl_transfer& transfer) { bulk_.withdraw(transfer); }

  void forget(tessera_process peer) {
    const auto known = by_process_.find(peer);
    if (known == by_process_.end()) return;
    bulk_.forget(*known->second);
    known->second->forget();
    // A rank of this job keeps its entry, so that a late greeting opens no new connection.
    if (TESSERA_IS_OF_OTHER_JOB(peer)) by_process_.erase(known);
  }

  bool progress() {
    flush();
    bool worked = network_.progress();
    if (!watched_.empty()) worked |= advance_connections();
    if (bulk_.has_any()) worked |= bulk_.advance();
    if (accesses_.has_any()) worked |= accesses_.advance();
    registrations_.release_freed_memory();
    return worked;
  }

  // No descriptor tells when there is room again, so a timer ends the sleep while anything is under way.
  int prepare_to_sleep() {
    flush();
    if (!accesses_.take_refusal() && is_quiet()) {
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
    if (!settled) return false;
    registrations_.clear();  // Nothing would release them once the program frees its buffers.
    bulk_.clear_registrations();
    verbose(1, "%llu long messages have come with no copy; registrations of buffers: %llu",
            static_cast<unsigned long long>(bulk_.messages_received()),
            static_cast<unsigned long long>(registrations_.made()));
    const Accesses::Counts& counts = accesses_.counts();
    verbose(1, "windows have made %llu puts, %llu flushes, and %llu gets and atomic operations", counts.puts,
            counts.flushes, counts.reads);
    return true;
  }

  void* register_memory(void* start, std::size_t bytes, const void*& key, std::size_t& key_bytes) {
    if (!may_use_buffers_in_place()) return nullptr;
    RegisteredMemory* registered = accesses_.register_memory({static_cast<std::byte*>(start), bytes});
    if (registered == nullptr) return nullptr;
    key = registered->key.data();
    key_bytes = registered->key.size();
    return registered;
  }

  void deregister_memory(void* registered) { accesses_.deregister_memory(registered); }

  void* open_region(Connection& owner, const void* key, std::size_t key_bytes) {
    return network_.open_region(owner.outbox.link(), {static_cast<const std::byte*>(key), key_bytes});
  }

  void close_region(void* region) { network_.close_region(region); }

  // These do not wait for the peer's greeting, which it sends only from within a call.
  bool put(Connection& to, const tessera_btl_access& access) { return accesses_.put(to, access); }
  bool get(Connection& from, const tessera_btl_access& access) { return accesses_.get(from, access); }
  bool flush_puts(Connection& to, std::uint64_t& finished) { return accesses_.flush(to, finished); }
  bool atomic(Connection& with, const tessera_btl_access& access, int operation, std::uint64_t operand,
              std::uint64_t expected) {
    return accesses_.atomic(with, access, operation, operand, expected);
  }

 private:
  static constexpr std::size_t coalesced_bytes = 4096;

  static std::string address_key() { return std::string{"btl_"} + this_component().name; }
  static std::string atomics_key() { return std::string{"amo_"} + this_component().name; }

  // Neither UCX nor libfabric can be made to release a buffer when its peer dies. So with fault tolerance
  // they get only packets, which they may keep for ever.
  static bool may_use_buffers_in_place() { return job().tolerates_faults() == 0; }

  Connection& add_connection(tessera_process peer, Link link) {
    // Below 2^31, so that no slot looks like a greeting's.
    if (by_slot_.empty()) first_slot_ = ticket(job().name_of(job().self()), job().self()) >> 33;
    Traffic& traffic = TESSERA_IS_OF_OTHER_JOB(peer) ? traffic_with_other_jobs_ : traffic_;
    Connection& connection =
        *by_slot_.emplace_back(std::make_unique<Connection>(host_, pool_, traffic, peer, link));
    by_process_.emplace(peer, &connection);
    return connection;
  }

  Connection& add_lost_connection(tessera_process peer, const char* reason) {
    Connection& connection = add_connection(peer, Link{});
    connection.give_up(reason);
    return connection;
  }

  [[gnu::flatten]] void on_packet(Data packet) override {
    const std::optional<Label> label = take<Label>(packet);
    if (!label) return drop_stray_packet();
    const std::uint32_t slot = label->slot - first_slot_;
    if (slot >= by_slot_.size() || !by_slot_[slot]->inbox.expects(label->sequence)) [[unlikely]]
      return on_greeting(*label, packet);
    Connection& from = *by_slot_[slot];
    from.on_packet(label->sequence, packet);
    watch(from);
  }

  [[gnu::noinline]] void on_greeting(const Label& label, Data packet) {
    tessera_process sender = 0;
    const std::optional<Greeting> greeting = take<Greeting>(packet);
    if (!greeting || label.slot != Label::greeting ||
        label.sequence != ticket(greeting->sender, job().self()) ||
        job().process_named(greeting->sender, &sender) != MPI_SUCCESS)
      return drop_stray_packet();
    try {
      connect(sender).on_greeting(*greeting);
    } catch (const Declined& declined) {
      if (job().tolerates_faults() == 0)
        fatal("cannot answer rank %u: %s", static_cast<unsigned>(sender), declined.reason);
      add_lost_connection(sender, declined.reason);
    }
  }

  [[gnu::noinline]] static void drop_stray_packet() {
    verbose(1, "dropped a packet that did not prove to come from this job");
  }

  void dispatch(Connection& to) {
    to.outbox.dispatch();
    watch(to);
  }

  void watch(Connection& connection) {
    if (!connection.is_idle()) [[unlikely]]
      start_watching(connection);
  }

  [[gnu::noinline]] void start_watching(Connection& connection) {
    connection.report_error();  // Before a send that has failed can look complete.
    if (!std::exchange(connection.watched, true)) watched_.push_back(&connection);
  }

  bool is_quiet() const { return watched_.empty() && !accesses_.has_any() && bulk_.is_quiet(); }

  [[gnu::noinline]] bool advance_connections() {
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

  const tessera_btl_host& host_;
  Network network_{*this};
  PacketPool pool_{network_};
  Registrations registrations_{network_};
  BulkTransfers bulk_{network_, registrations_};
  Accesses accesses_{network_, registrations_};
  Traffic traffic_;
  Traffic traffic_with_other_jobs_;  // Kept apart, since no launcher sees both sides of it.
  std::vector<std::unique_ptr<Connection>> by_slot_;
  std::uint32_t first_slot_ = 0;  // The slot number of by_slot_[0] in packets.
  std::unordered_map<tessera_process, Connection*> by_process_;
  std::vector<Connection*> watched_;
  std::vector<Connection*> bursting_;
  int timer_ = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);  // Lasts until the process exits.
};

}  // namespace tessera::plugin::packets
