// Long messages, from buffer to buffer. Either the library's own rendezvous carries one, with its request
// travelling beside the runtime's, or the receiver reads the sender's registered buffer.
#pragma once

#include <tessera/extensions.h>

#include <bit>
#include <list>
#include <tessera/packets/connection.hpp>
#include <tessera/packets/device_registrations.hpp>
#include <unordered_map>

namespace tessera::plugin::packets {

class BulkTransfers {
 public:
  BulkTransfers(Fabric& fabric, Registrations& registrations)
      : fabric_{fabric}, registrations_{registrations}, device_registrations_{fabric} {}

  // These are send_bulk, receive_bulk and withdraw_bulk of btl.h. An offer that is not passed to `receive`
  // must be passed to `decline`.

  bool send(Connection& to, tessera_btl_transfer& transfer) {
    const Data data = data_of(transfer);
    auto offer = std::make_unique<Offer>(Offer{.peer = &to, .made_at = fabric_.now()});
    Key key{};
    if (transfer.memory != nullptr) {
      offer->registration = device_registrations_.of(*transfer.memory);
      if (offer->registration == nullptr) return false;
    } else {
      offer->registration = limits_.has_rendezvous
                                ? registrations_.cached(data)
                                : registrations_.cached_or_new(data, {.remote_read = true});
    }
    if (limits_.has_rendezvous) {
      key.place = to.outbox.next_tag();
      fabric_.send_tagged(to.outbox.link(), key.place, data, holding(offer->registration, offer->transfer));
      if (transfer.memory != nullptr && offer->transfer.error != nullptr) return false;
      if (transfer.memory != nullptr) key.region[0] = from_device;
    } else {
      if (offer->registration == nullptr || offer->registration->key.size() > sizeof key.region) return false;
      key.place = reinterpret_cast<std::uintptr_t>(data.data());
      std::ranges::copy(offer->registration->key, key.region);
    }
    std::memcpy(transfer.key, &key, sizeof key);
    check_offers_at_ = std::min(check_offers_at_, offer->made_at + suspiciously_long);
    offers_.emplace(&transfer, std::move(offer));
    return true;
  }

  bool receive(Connection& from, tessera_btl_transfer& transfer) {
    const auto key = std::bit_cast<Key>(transfer.key);
    Pull pull{.peer = &from, .request = &transfer, .place = key.place};
    pull.involves_device =
        transfer.memory != nullptr || (limits_.has_rendezvous && key.region[0] == from_device);
    if (transfer.memory != nullptr) {
      pull.registration = device_registrations_.of(*transfer.memory);
      if (pull.registration == nullptr) {
        decline(transfer);
        return false;
      }
    } else {
      pull.registration = limits_.needs_local_regions
                              ? registrations_.cached_or_new(data_of(transfer), {.local_write = true})
                              : registrations_.cached(data_of(transfer));
    }
    if (!limits_.has_rendezvous) {
      if (limits_.needs_local_regions && pull.registration == nullptr) return false;
      pull.remote = fabric_.open_region(from.outbox.link(), key.region);
      if (pull.remote == nullptr) return false;
    }
    start(pulls_.emplace_back(std::move(pull)));
    return true;
  }

  // Nobody waits for this receive, which only lets the sender's library forget its message.
  void decline(const tessera_btl_transfer& transfer) {
    if (!limits_.has_rendezvous) return;
    fabric_.receive_tagged(std::bit_cast<Key>(transfer.key).place, {},
                           ended_.emplace_back(std::make_unique<Offer>())->transfer);
  }

  void withdraw(tessera_btl_transfer& transfer) {
    ended_.push_back(std::move(offers_.extract(&transfer).mapped()));
    withdrawn_.push_back(&transfer);
  }

  // The peer has ended, and so uses no buffer any more.
  void forget(const Connection& peer) {
    std::vector<tessera_btl_transfer*> unanswered;
    for (const auto& [transfer, offer] : offers_)
      if (offer->peer == &peer) unanswered.push_back(transfer);
    for (tessera_btl_transfer* transfer : unanswered) withdraw(*transfer);
    report_withdrawn();
    for (auto next = pulls_.begin(); next != pulls_.end();) {
      const auto pull = next++;
      if (pull->peer != &peer) continue;
      forgotten_.splice(forgotten_.end(), pulls_, pull);
      pull->request->done(pull->request, MPIX_ERR_PROC_FAILED);
    }
  }

  bool has_any() const { return !offers_.empty() || !ended_.empty() || !pulls_.empty(); }

  // An offer may wait for ever for its receive, and does not count.
  bool is_quiet() const { return pulls_.empty(); }

  // Returns whether any data has arrived.
  [[gnu::noinline]] bool advance() {
    report_withdrawn();
    ended_.remove_if([](const auto& offer) { return offer->transfer.state != Transfer::State::under_way; });
    if (!offers_.empty() && ++polls_ % polls_per_clock_reading == 0) check_offers();
    bool worked = false;
    for (auto pull = pulls_.begin(); pull != pulls_.end();) {
      worked |= pull->transfer.state == Transfer::State::done;
      pull = advance(*pull) ? pulls_.erase(pull) : std::next(pull);
    }
    return worked;
  }

  void clear_registrations() { device_registrations_.clear(); }

  std::uint64_t messages_received() const { return messages_received_; }

 private:
  struct Key {
    std::uint64_t place;   // The tag of a rendezvous, or else the data's address.
    std::byte region[24];  // The key of its memory. A rendezvous has only `from_device` here, or nothing.
  };
  static constexpr std::byte from_device{1};
  static_assert(sizeof(Key) == sizeof(tessera_btl_transfer::key));

  struct Offer {
    Transfer transfer{};
    Connection* peer = nullptr;
    Registration registration{};
    Clock::time_point made_at{};
    bool is_checked = false;
  };

  struct Pull {
    Transfer transfer{};
    Connection* peer = nullptr;
    tessera_btl_transfer* request = nullptr;  // The runtime's.
    std::uint64_t place = 0;
    Registration registration{};
    RemoteRegion remote = nullptr;
    std::size_t arrived = 0;
    bool involves_device = false;
  };

  static constexpr std::chrono::seconds suspiciously_long{1};
  static constexpr unsigned polls_per_clock_reading = 16;

  static std::span<std::byte> data_of(const tessera_btl_transfer& transfer) {
    return {static_cast<std::byte*>(transfer.start), transfer.bytes};
  }

  static Transfer& holding(const Registration& registration, Transfer& transfer) {
    transfer.local = registration != nullptr ? registration->region : nullptr;
    return transfer;
  }

  std::span<std::byte> next_piece(const Pull& pull) const {
    const std::span<std::byte> rest = data_of(*pull.request).subspan(pull.arrived);
    return limits_.has_rendezvous ? rest : rest.first(std::min(rest.size(), limits_.largest_get));
  }

  void start(Pull& pull) {
    Transfer& transfer = holding(pull.registration, pull.transfer);
    transfer.state = Transfer::State::unstarted;
    if (limits_.has_rendezvous) return fabric_.receive_tagged(pull.place, next_piece(pull), transfer);
    fabric_.get(pull.peer->outbox.link(), pull.remote, pull.place + pull.arrived, next_piece(pull), transfer);
  }

  // Returns whether it has ended.
  bool advance(Pull& pull) {
    if (pull.transfer.state == Transfer::State::unstarted) start(pull);
    if (pull.transfer.state != Transfer::State::done) return false;
    const char* const error = pull.transfer.error;
    pull.arrived += next_piece(pull).size();
    if (error == nullptr && pull.arrived < pull.request->bytes) {
      start(pull);
      return false;
    }
    if (pull.remote != nullptr) fabric_.close_region(pull.remote);
    if (error != nullptr && pull.involves_device) {
      note("it could not move the memory of a device: %s", error);
      pull.request->done(pull.request, MPI_ERR_UNSUPPORTED_OPERATION);
      return true;
    }
    if (error != nullptr) pull.peer->give_up(error);
    ++messages_received_;
    pull.request->done(pull.request, error == nullptr ? MPI_SUCCESS : MPIX_ERR_PROC_FAILED);
    return true;
  }

  void report_withdrawn() {
    for (tessera_btl_transfer* transfer : withdrawn_) transfer->done(transfer, MPI_SUCCESS);
    withdrawn_.clear();
  }

  // Finds offers that have failed. The library may report that to the sender alone, or to neither end.
  void check_offers() {
    const Clock::time_point now = fabric_.now();
    if (now < check_offers_at_) return;
    check_offers_at_ = now + suspiciously_long;
    for (const auto& [transfer, offer] : offers_) {
      if (offer->transfer.error != nullptr) offer->peer->give_up(offer->transfer.error);
      if (transfer->memory == nullptr && now - offer->made_at >= suspiciously_long &&
          !std::exchange(offer->is_checked, true))
        read_each_page(data_of(*transfer));
    }
  }

  // libfabric's tcp never ends a transfer from memory that cannot be read. Reading it here crashes the
  // sender, as a copy into a packet would have.
  static void read_each_page(Data data) {
    constexpr std::size_t smallest_page = 4096;
    const volatile std::byte* const bytes = data.data();
    for (std::size_t offset = 0; offset < data.size() + smallest_page; offset += smallest_page)
      [[maybe_unused]] const std::byte seen = bytes[std::min(offset, data.size() - 1)];
  }

  Fabric& fabric_;
  Registrations& registrations_;
  DeviceRegistrations device_registrations_;
  Limits limits_ = fabric_.limits();
  std::unordered_map<tessera_btl_transfer*, std::unique_ptr<Offer>> offers_;
  std::list<std::unique_ptr<Offer>> ended_;  // The library may not have finished with their transfers.
  std::vector<tessera_btl_transfer*> withdrawn_;
  std::list<Pull> pulls_;
  std::list<Pull> forgotten_;  // The library may still report on their transfers.
  Clock::time_point check_offers_at_ = Clock::time_point::max();
  unsigned polls_ = 0;
  std::uint64_t messages_received_ = 0;
};

}  // namespace tessera::plugin::packets
