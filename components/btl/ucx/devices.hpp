// What the host offers to UCX, found out without loading it.
#pragma once

#include <string>

namespace tessera::ucx {

// Whether there is an RDMA card that UCX drives well.
bool has_suitable_hardware();

// For UCX_NET_DEVICES on a host without one, where UCX would otherwise try docker0. Empty if there is no
// better choice than its own.
std::string interfaces_to_use(bool job_spans_hosts);

}  // namespace tessera::ucx
