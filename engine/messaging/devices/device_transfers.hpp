// The messages that are passing in frames between a device's memory and a peer.
//
// Nothing here throws. If the driver fails, the request gets the error, and a send's receiver does too.
#pragma once

#include <memory>
#include <unordered_map>

#include "engine/messaging/peer.hpp"

namespace tessera {

class DeviceTransfers {
 public:
  DeviceTransfers();
  ~DeviceTransfers();

  // The next bytes of a send that has been cleared. Empty if it has failed, and its receiver has been told.
  std::span<const std::byte> next_of(Request& send);
  void note_sent(Request& send, Count bytes);

  // A receive's fragments come in order. With the last, the data is on the device.
  void store(Request& receive, Count offset, std::span<const std::byte> fragment);

  void forget(const Request& request);
  void forget_ended();  // For when failures have ended some.

 private:
  struct Transfer;

  Transfer& transfer_of(Request& request);

  std::unordered_map<const Request*, std::unique_ptr<Transfer>> under_way_;
};

// Called from a catch block: gives the request the driver's error.
void note_device_error(Request& request);

}  // namespace tessera
