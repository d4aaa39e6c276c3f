// Puts one peer's packets back in order, and takes the frames out of them.
#pragma once

#include <memory>
#include <tessera/packets/format.hpp>
#include <unordered_map>
#include <vector>

namespace tessera::plugin::packets {

class Inbox {
 public:
  class Reader {
   public:
    virtual void on_frame(const Prefix& prefix, const void* payload) = 0;
    virtual void* place_for(const Prefix& prefix) = 0;  // May be null.

   protected:
    ~Reader() = default;
  };

  Inbox(Fabric& fabric, Reader& reader, std::uint64_t ticket)
      : fabric_{fabric}, reader_{reader}, ticket_{ticket} {}

  std::uint64_t ticket() const { return ticket_; }
  const char* error() const { return error_; }
  bool is_idle() const { return !direct_; }

  void accept(std::uint32_t sequence, Data frames) {
    if (sequence != expected_ || direct_) {
      early_.try_emplace(sequence, frames.begin(), frames.end());
      return;
    }
    read(frames);
    read_early_packets();
  }

  // Returns whether a payload that travels as a separate tagged message has arrived.
  bool advance() {
    if (!direct_) return false;
    if (direct_->transfer.state == Transfer::State::unstarted) fetch();
    if (direct_->transfer.state != Transfer::State::done) return false;
    const std::unique_ptr<Direct> arrived = std::move(direct_);
    error_ = arrived->transfer.error;
    if (error_ != nullptr) return true;
    reader_.on_frame(arrived->prefix, arrived->place);
    read_early_packets();
    return true;
  }

 private:
  struct Direct {
    Transfer transfer{};
    Prefix prefix{};
    std::uint64_t tag = 0;
    std::byte* place = nullptr;
    std::unique_ptr<std::byte[]> aside;
  };

  void read(Data frames) {
    const std::uint32_t sequence = expected_++;
    while (const std::optional<Prefix> prefix = take<Prefix>(frames)) {
      if (prefix->bytes > (prefix->travels_apart != 0 ? largest_direct : frames.size())) {
        error_ = "it sent a frame that is too long";
        return;
      }
      if (prefix->travels_apart != 0) return expect(*prefix, tag_of({ticket_, sequence, 0}));
      reader_.on_frame(*prefix, frames.data());
      frames = frames.subspan(prefix->bytes);
    }
  }

  void read_early_packets() {
    while (!early_.empty() && !direct_) {
      const auto next = early_.extract(expected_);
      if (next.empty()) return;
      read(next.mapped());
    }
  }

  void expect(const Prefix& prefix, std::uint64_t tag) {
    direct_ = std::make_unique<Direct>();
    direct_->prefix = prefix;
    direct_->tag = tag;
    direct_->place = static_cast<std::byte*>(reader_.place_for(prefix));
    if (direct_->place != nullptr) return;
    direct_->aside = std::make_unique_for_overwrite<std::byte[]>(prefix.bytes);
    direct_->place = direct_->aside.get();
  }

  void fetch() {
    fabric_.receive_tagged(direct_->tag, {direct_->place, direct_->prefix.bytes}, direct_->transfer);
  }

  Fabric& fabric_;
  Reader& reader_;
  std::uint64_t ticket_;
  std::uint32_t expected_ = Label::first_sequence;
  std::unordered_map<std::uint32_t, std::vector<std::byte>> early_;
  std::unique_ptr<Direct> direct_;  // A payload that is being received. Later frames wait for it.
  const char* error_ = nullptr;
};

}  // namespace tessera::plugin::packets
