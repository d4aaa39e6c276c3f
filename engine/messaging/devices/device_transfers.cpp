#include "engine/messaging/devices/device_transfers.hpp"

#include <optional>

#include "engine/objects/datatype/device_streams.hpp"
#include "engine/objects/error/error_codes.hpp"

namespace tessera {

struct DeviceTransfers::Transfer {
  Ref<Request> request;
  std::optional<DeviceReader> reader;
  std::optional<DeviceWriter> writer;
};

DeviceTransfers::DeviceTransfers() = default;
DeviceTransfers::~DeviceTransfers() = default;

DeviceTransfers::Transfer& DeviceTransfers::transfer_of(Request& request) {
  std::unique_ptr<Transfer>& transfer = under_way_[&request];
  if (!transfer) {
    transfer = std::make_unique<Transfer>();
    transfer->request = request;
  }
  return *transfer;
}

std::span<const std::byte> DeviceTransfers::next_of(Request& send) try {
  std::optional<DeviceReader>& reader = transfer_of(send).reader;
  if (!reader) {
    accelerator::explain_once("long messages through pinned host memory");
    reader.emplace(send.buffer, 0, send.total);
  }
  return reader->front();
} catch (const std::exception&) {
  note_device_error(send);
  forget(send);
  send.peer->send_control(FrameKind::send_failed, frame_header(Clearance{0, send.id(), send.remote_id}));
  return {};
}

void DeviceTransfers::note_sent(Request& send, Count bytes) {
  transfer_of(send).reader->pop(bytes);
  if (send.moved == send.total) forget(send);
}

void DeviceTransfers::store(Request& receive, Count offset, std::span<const std::byte> fragment) try {
  const Count total = receive.outcome.bytes;
  if (std::ssize(fragment) == total) return unpack(receive.buffer, 0, fragment);
  if (offset == 0) transfer_of(receive).writer.emplace(receive.buffer, 0, total);
  const auto transfer = under_way_.find(&receive);
  if (transfer == under_way_.end()) return;  // An earlier fragment has failed.
  transfer->second->writer->write(fragment);
  if (offset + std::ssize(fragment) == total) forget(receive);
} catch (const std::exception&) {
  note_device_error(receive);
  forget(receive);
}

void DeviceTransfers::forget(const Request& request) { under_way_.erase(&request); }

void DeviceTransfers::forget_ended() {
  std::erase_if(under_way_, [](const auto& entry) { return entry.first->is_complete(); });
}

void note_device_error(Request& request) { request.outcome.error = caught_error().error_class(); }

}  // namespace tessera
