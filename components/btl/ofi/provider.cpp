#include "provider.hpp"

#include <tessera/job.h>

#include <cstring>
#include <memory>
#include <string_view>
#include <tessera/packets/devices.hpp>
#include <tessera/packets/fabric.hpp>
#include <tessera/packets/one_sided.hpp>

namespace tessera::ofi {
namespace {

using namespace plugin;

const Param<const char*> provider{
    "provider", "", "The provider to use, such as \"efa\" or \"tcp;ofi_rxm\"; empty for the best"};
const Param<const char*> domain{
    "domain", "",
    "The card or interface to use, such as mlx5_0 or eth0, and after a comma a second "
    "one for long messages; empty for the best"};

// Each packet over TCP costs a system call at both ends, so the longest eager message fits into one.
constexpr Bytes tcp_packet_size = 65_KiB;

constexpr std::uint32_t api_version = FI_VERSION(1, 11);

using Infos = std::unique_ptr<fi_info, void (*)(fi_info*)>;

bool has_slingshot() { return access("/dev/cxi0", F_OK) == 0; }

Infos wishes(const Functions& libfabric) {
  Infos hints{libfabric.fi_dupinfo(nullptr), libfabric.fi_freeinfo};
  if (!hints) throw std::bad_alloc();
  // Tags are not used, but asking for them rules out efa-direct, whose messages must fit into one wire
  // packet.
  hints->caps = FI_MSG | FI_TAGGED | FI_RMA | FI_REMOTE_COMM;
  // The providers for other cards emulate atomic operations in the target's process.
  if (packets::windows_use(has_slingshot())) hints->caps |= FI_ATOMIC;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode =
      FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  if (**provider != '\0') hints->fabric_attr->prov_name = strdup(provider);
  return hints;
}

std::string_view core_provider(const fi_info& info) {
  const std::string_view name = info.fabric_attr->prov_name;
  return name.substr(0, name.find(';'));
}

// Lower is better. Among equals libfabric's own order counts.
int demerits(const fi_info& info) {
  if (!is_software(info)) return 0;
  const tessera_job_services& job = *services().job;
  const std::string interface = info.domain_attr->name;
  const bool leads_out = interface != "lo";
  const int place = leads_out != (job.spans_hosts() != 0) ? 2 : packets::is_bridge(interface) ? 1 : 0;
  // Of these providers, tcp is the one that lets a rank sleep and starts no threads.
  const int kind = core_provider(info) == "tcp" ? 0 : 1;
  // Since libfabric 1.18 it needs no rxm above it, and is faster without.
  const int layers = core_provider(info) == info.fabric_attr->prov_name ? 0 : 1;
  const int family = info.addr_format == FI_SOCKADDR_IN6 ? 1 : 0;
  return 1 + 8 * place + 4 * kind + 2 * layers + family;
}

// Every rank must come to the same answer, since rxm refuses a peer whose buffers have another size.
bool will_run_on_tcp(const std::vector<packets::RdmaCard>& cards) {
  const char* named = **provider != '\0' ? *provider : std::getenv("FI_PROVIDER");
  return named != nullptr ? std::string_view{named}.starts_with("tcp") : cards.empty();
}

// A domain is named as its card, as in mlx5_0, or after it, as in rdmap0s6-rdm.
bool is_on(const fi_info& offer, const packets::RdmaCard& card) {
  const std::string_view name = offer.domain_attr->name;
  return name == card.name || name.starts_with(card.name + '-');
}

bool is_like(const fi_info& offer, const fi_info& other) {
  return offer.addr_format == other.addr_format &&
         std::strcmp(offer.fabric_attr->prov_name, other.fabric_attr->prov_name) == 0;
}

// The best of the offers that `fits`.
template <class Fits>
const fi_info& best_of(const fi_info* first, Fits fits) {
  const fi_info* best = nullptr;
  for (const fi_info* offer = first; offer != nullptr; offer = offer->next)
    if (fits(*offer) && (best == nullptr || demerits(*offer) < demerits(*best))) best = offer;
  if (best == nullptr)
    throw Declined{
        "libfabric has no provider that fits; compare btl_ofi_provider, btl_ofi_domain and FI_PROVIDER with "
        "what fi_info lists"};
  return *best;
}

std::vector<const fi_info*> on_named_cards(const fi_info* first, const std::vector<std::string>& names) {
  if (names.size() > 2) throw Declined{"btl_ofi_domain may name at most two cards"};
  std::vector<const fi_info*> chosen;
  for (const std::string& name : names) {
    const auto fits = [&](const fi_info& offer) {
      return name == offer.domain_attr->name && (chosen.empty() || is_like(offer, *chosen.front()));
    };
    chosen.push_back(&best_of(first, fits));
  }
  return chosen;
}

// Of the best offer and those like it, the ones on the cards that suit this rank. A provider such as psm3
// offers a domain that chooses for itself.
std::vector<const fi_info*> on_nearest_cards(const fi_info* first, std::vector<packets::RdmaCard> known) {
  const fi_info& best = best_of(first, [](const fi_info&) { return true; });
  if (is_software(best)) return {&best};
  std::ranges::copy(packets::list_rdma_cards("cxi"), std::back_inserter(known));
  std::vector<packets::RdmaCard> cards;
  std::vector<const fi_info*> offers;
  for (const fi_info* offer = &best; offer != nullptr; offer = offer->next) {
    const auto card = std::ranges::find_if(known, [&](const auto& one) { return is_on(*offer, one); });
    if (card == known.end() && offer == &best) return {&best};
    if (card == known.end() || !is_like(*offer, best)) continue;
    cards.push_back(*card);
    offers.push_back(offer);
    known.erase(card);
  }
  const tessera_job_services& job = *services().job;
  std::vector<const fi_info*> chosen;
  for (const packets::RdmaCard* card :
       packets::cards_of_rank(cards, job.locality(job.self())->local_rank, job.local_size()))
    chosen.push_back(offers[card - cards.data()]);
  return chosen.empty() ? std::vector{&best} : chosen;
}

// The same provider on the same card, with support for device memory. Null if it has none. Asking for that
// from the start could lead ranks with and without GPUs to different providers.
fi_info* with_device_memory(const Functions& libfabric, const fi_info& chosen) {
  const Infos hints = wishes(libfabric);
  hints->caps |= FI_HMEM;
  hints->domain_attr->mr_mode |= FI_MR_HMEM;
  fi_info* first = nullptr;
  libfabric.fi_getinfo(api_version, nullptr, nullptr, 0, hints.get(), &first);
  const Infos offers{first, libfabric.fi_freeinfo};
  for (const fi_info* offer = first; offer != nullptr; offer = offer->next)
    if (is_like(*offer, chosen) && std::strcmp(offer->domain_attr->name, chosen.domain_attr->name) == 0)
      return libfabric.fi_dupinfo(offer);
  note("provider %s does not take the memory of GPUs", chosen.fabric_attr->prov_name);
  return nullptr;
}

}  // namespace

bool is_software(const fi_info& info) {
  const std::string_view name = core_provider(info);
  return name == "tcp" || name == "net" || name == "udp" || name == "sockets";
}

// psm2, psm3 and opx carry out reads and writes in the target's process. So does efa on cards without RDMA
// writes, which cannot be told apart through the interface of libfabric 1.11.
bool has_unaided_accesses(const fi_info& info) {
  const std::string_view name = core_provider(info);
  return (name == "verbs" && !std::string_view{info.fabric_attr->prov_name}.ends_with("rxd")) ||
         name == "cxi";
}

bool has_atomics_in_hardware(const fi_info& info) { return core_provider(info) == "cxi"; }

// rxm over tcp ignores FI_INJECT, and psm3 sends only its list of the parts.
bool can_inject_parts(const fi_info& info) {
  const std::string_view name = core_provider(info);
  return (name == "verbs" || name == "efa") && info.tx_attr->iov_limit >= 2;
}

std::size_t best_packet_size(const fi_info& info) {
  return core_provider(info) == "tcp" ? tcp_packet_size : 16_KiB;
}

void prepare_environment(EnvironmentDefaults& defaults, const std::vector<packets::RdmaCard>& cards) {
  // Some providers would fall back on sockets, or on UCX's TCP. Slingshot's cards are not listed with the
  // rest.
  if (this_component().requested == 0 && packets::are_all_down(cards) && !has_slingshot())
    throw Declined{packets::ports_are_down};

  // Some providers install handlers for six signals when they are loaded.
  defaults.add("IPATH_NO_BACKTRACE", "1");

  if (!packets::wants_device_memory()) defaults.add("FI_HMEM", "system");

  if (will_run_on_tcp(cards)) {
    defaults.add("FI_OFI_RXM_BUFFER_SIZE", std::to_string(tcp_packet_size).c_str());
    defaults.add("FI_OFI_RXM_MSG_RX_SIZE", "128");  // It would make 4,096 such buffers.
  }

  // Tessera caches registrations itself, and libfabric's cache would hook munmap. Omni-Path's provider opx
  // opens no domain without a memory monitor, so there it gets the kernel's userfaultfd, which patches
  // nothing. EFA's provider opens no domain without a monitor unless its own cache is off too.
  const bool has_omni_path = std::ranges::count(cards, "hfi1", &packets::RdmaCard::driver) > 0;
  defaults.add("FI_MR_CACHE_MONITOR", has_omni_path ? "userfaultfd" : "disabled");
  const char* monitor = std::getenv("FI_MR_CACHE_MONITOR");
  if (monitor != nullptr && std::string_view{monitor} == "disabled")
    defaults.add("FI_EFA_MR_CACHE_ENABLE", "0");
}

// psm2 and psm3 signal their descriptors only from within fi_cq_read, and that of net is always readable.
bool has_usable_descriptor(const fi_info& info) {
  const std::string_view name = core_provider(info);
  return name != "psm2" && name != "psm3" && name != "net";
}

std::vector<fi_info*> choose_domains(const Functions& libfabric, const std::vector<packets::RdmaCard>& cards,
                                     bool wants_devices) {
  fi_info* first = nullptr;
  libfabric.fi_getinfo(api_version, nullptr, nullptr, 0, wishes(libfabric).get(), &first);
  const Infos offers{first, libfabric.fi_freeinfo};

  const std::vector<std::string> names = words_of(*domain, ',');
  const std::vector<const fi_info*> best =
      names.empty() ? on_nearest_cards(first, cards) : on_named_cards(first, names);
  if (is_software(*best.front()) && this_component().requested == 0)
    throw Declined{"libfabric finds no RDMA card here"};

  std::vector<fi_info*> chosen;
  for (const fi_info* offer : best) {
    fi_info* better = wants_devices && chosen.empty() ? with_device_memory(libfabric, *offer) : nullptr;
    if (chosen.emplace_back(better != nullptr ? better : libfabric.fi_dupinfo(offer)) == nullptr)
      throw std::bad_alloc();
    note("provider %s on %s%s", offer->fabric_attr->prov_name, offer->domain_attr->name,
         chosen.size() > 1 ? ", for half of each long message" : "");
  }
  return chosen;
}

}  // namespace tessera::ofi
