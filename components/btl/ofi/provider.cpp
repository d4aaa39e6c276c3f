#include "provider.hpp"

#include <tessera/job.h>

#include <cstring>
#include <memory>
#include <string_view>
#include <tessera/packets/fabric.hpp>

namespace tessera::ofi {
namespace {

using namespace plugin;

const Param<const char*> provider{
    "provider", "", "The provider to use, such as \"efa\" or \"tcp;ofi_rxm\"; empty for the best"};
const Param<const char*> domain{"domain", "",
                                "The card or interface to use, such as mlx5_0 or eth0; empty for the best"};

// Each packet over TCP costs a system call at both ends, so the longest eager message fits into one.
constexpr Bytes tcp_packet_size = 65_KiB;

using Infos = std::unique_ptr<fi_info, void (*)(fi_info*)>;

Infos wishes(const Functions& libfabric) {
  Infos hints{libfabric.fi_dupinfo(nullptr), libfabric.fi_freeinfo};
  if (!hints) throw std::bad_alloc();
  // Tags are not used, but asking for them rules out efa-direct, whose messages must fit into one wire
  // packet.
  hints->caps = FI_MSG | FI_TAGGED | FI_RMA | FI_REMOTE_COMM;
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

// Of the offers like `best`, the one on the card that suits this rank. A provider such as psm3 offers a
// domain that chooses for itself.
const fi_info& on_nearest_card(const fi_info& best, std::vector<packets::RdmaCard> known) {
  std::ranges::copy(packets::list_rdma_cards("cxi"), std::back_inserter(known));
  std::vector<packets::RdmaCard> cards;
  std::vector<const fi_info*> offers;
  for (const fi_info* offer = &best; offer != nullptr; offer = offer->next) {
    const auto card = std::ranges::find_if(known, [&](const auto& one) { return is_on(*offer, one); });
    if (card == known.end() && offer == &best) return best;
    if (card == known.end() || offer->addr_format != best.addr_format ||
        std::strcmp(offer->fabric_attr->prov_name, best.fabric_attr->prov_name) != 0)
      continue;
    cards.push_back(*card);
    offers.push_back(offer);
    known.erase(card);
  }
  const tessera_job_services& job = *services().job;
  const packets::RdmaCard* nearest = packets::nearest_card(cards, job.locality(job.self())->local_rank);
  return nearest != nullptr ? *offers[nearest - cards.data()] : best;
}

}  // namespace

bool is_software(const fi_info& info) {
  const std::string_view name = core_provider(info);
  return name == "tcp" || name == "net" || name == "udp" || name == "sockets";
}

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
  if (this_component().requested == 0 && packets::are_all_down(cards) && access("/dev/cxi0", F_OK) != 0)
    throw Declined{packets::ports_are_down};

  // Some providers install handlers for six signals when they are loaded.
  defaults.add("IPATH_NO_BACKTRACE", "1");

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

fi_info& choose_provider(const Functions& libfabric, const std::vector<packets::RdmaCard>& cards) {
  fi_info* first = nullptr;
  libfabric.fi_getinfo(FI_VERSION(1, 11), nullptr, nullptr, 0, wishes(libfabric).get(), &first);
  const Infos offers{first, libfabric.fi_freeinfo};

  const fi_info* best = nullptr;
  for (const fi_info* offer = first; offer != nullptr; offer = offer->next) {
    if (**domain != '\0' && std::strcmp(domain, offer->domain_attr->name) != 0) continue;
    if (best == nullptr || demerits(*offer) < demerits(*best)) best = offer;
  }
  if (best == nullptr)
    throw Declined{
        "libfabric has no provider that fits; compare btl_ofi_provider, btl_ofi_domain and FI_PROVIDER with "
        "what fi_info lists"};
  if (is_software(*best) && this_component().requested == 0)
    throw Declined{"libfabric finds no RDMA card here"};

  if (**domain == '\0' && !is_software(*best)) best = &on_nearest_card(*best, cards);

  fi_info* chosen = libfabric.fi_dupinfo(best);
  if (chosen == nullptr) throw std::bad_alloc();
  note("provider %s on %s", chosen->fabric_attr->prov_name, chosen->domain_attr->name);
  return *chosen;
}

}  // namespace tessera::ofi
