// The calls that need more for a buffer on a device than its placement, and the queries about devices.
#pragma once

#include "engine/objects/datatype/placements.hpp"
#include "engine/rma/operations.hpp"

namespace tessera {

// These return the bytes in external32.
Count pack_external32(const Buffer& from, const Buffer& external);
Count unpack_external32(const Buffer& to, const Buffer& external);

void reduce_locally(const Operator& op, const Buffer& in, const Buffer& inout);

void fetch_and_operate(Placements& placements, const void* origin, void* result, const rma::Destination& to,
                       const Operator& op);
void compare_and_swap(Placements& placements, const void* origin, const void* expected, void* result,
                      const rma::Destination& to);

// Whether the accelerator component of that name would serve here. They may be called at any time.
int has_accelerator(const char* name) noexcept;
int has_accelerator(int kind_of_gpu);

}  // namespace tessera
