// Chooses among libfabric's providers and their interfaces.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <tessera/foreign_library.hpp>
#include <tessera/packets/cards.hpp>

namespace tessera::ofi {

struct Functions {
  plugin::ForeignLibrary library{"libfabric.so.1"};
  TESSERA_IMPORT(fi_dupinfo);
  TESSERA_IMPORT(fi_fabric);
  TESSERA_IMPORT(fi_freeinfo);
  TESSERA_IMPORT(fi_getinfo);
  TESSERA_IMPORT(fi_strerror);
};

// Sets the variables that libfabric reads while it starts. Throws Declined if no card is active, so that it
// is not loaded.
void prepare_environment(plugin::EnvironmentDefaults& defaults,
                         const std::vector<plugin::packets::RdmaCard>& cards);

// One domain, and perhaps a second for long messages. They last until the process exits. Throws Declined.
std::vector<fi_info*> choose_domains(const Functions& libfabric,
                                     const std::vector<plugin::packets::RdmaCard>& cards, bool wants_devices);

// Whether it runs on sockets, and not on a card.
bool is_software(const fi_info& info);

// Whether reads and writes need no call by their target.
bool has_unaided_accesses(const fi_info& info);
bool has_atomics_in_hardware(const fi_info& info);

// Whether a message of two parts can be sent with FI_INJECT.
bool can_inject_parts(const fi_info& info);

std::size_t best_packet_size(const fi_info& info);

// Whether a descriptor from the provider, if it gives one, is readable just when there is work.
bool has_usable_descriptor(const fi_info& info);

}  // namespace tessera::ofi
