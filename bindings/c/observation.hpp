// What the generated code needs to describe a call to the hooks, to have it checked, and to find its buffers
// on a device.
#pragma once

#include "bindings/c/device_adapters.hpp"
#include "engine/check/check.hpp"
#include "engine/check/one_sided.hpp"
#include "engine/check/requests.hpp"
#include "engine/check/sends.hpp"
#include "frameworks/hook/hook.hpp"
#include "instance/call_mode.hpp"

namespace tessera {

inline void describe_call(std::uint32_t kinds, Count bytes, const Communicator* communicator = nullptr,
                          Rank peer = MPI_PROC_NULL, Tag tag = any_tag) {
  hook::describe_call(
      {.kinds = kinds,
       .bytes = bytes,
       .communicator = communicator != nullptr ? communicator->describe() : "",
       .peer = peer >= 0 ? static_cast<std::int64_t>(communicator->peers().process(peer)) : -1,
       .tag = to_int(tag)});
}

}  // namespace tessera
