#include "provider.hpp"

#include <tessera/job.h>

#include <cstring>
#include <memory>
#include <string_view>
#include <tessera/packets/cards.hpp>
#include <tessera/packets/fabric.hpp>

namespace tessera::ofi {
namespace {

using namespace plugin;

const Param<const char*> provider{
    "provider", "", "The provider to use, such as \"efa\" or \"tcp;ofi_rxm\"; empty for the best"};
const Param<const char*> domain{"domain", "",
                                "The card or interface to use, such as mlx5_0 or eth0; empty for the best"};

using Infos = std::unique_ptr<fi_info, void (*)(fi_info*)>;

Infos wishes(const Functions& libfabric) {
  Infos hints{libfabric.fi_dupinfo(nullptr), libfabric.fi_freeinfo};
  if (!hints) throw std::bad_alloc();
  hints->caps = FI_MSG | FI_TAGGED | FI_RMA | FI_REMOTE_COMM;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  if (**provider != '\0') hints->fabric_attr->prov_name = strdup(provider);
  return hints;
}

std::string_view core_provider(const fi_info& info) {
  const std::string_view name = info.fabric_attr->prov_name;
  return name.substr(0, name.find(';'));
}

bool is_software(const fi_info& info) {
  const std::string_view name = core_provider(info);
  return name == "tcp" || name == "net" || name == "udp" || name == "sockets";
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
  const int family = info.addr_format == FI_SOCKADDR_IN6 ? 1 : 0;
  return 1 + 4 * place + 2 * kind + family;
}

}  // namespace

void prepare_environment(EnvironmentDefaults& defaults) {
  // Some providers would fall back on sockets, or on UCX's TCP. Slingshot's cards are not listed with the
  // rest.
  const std::vector<packets::RdmaCard> cards = packets::list_rdma_cards();
  if (this_component().requested == 0 && packets::are_all_down(cards) && access("/dev/cxi0", F_OK) != 0)
    throw Declined{packets::ports_are_down};

  // Some providers install handlers for six signals when they are loaded.
  defaults.add("IPATH_NO_BACKTRACE", "1");

  // The registration cache would hook munmap. Omni-Path's provider opx opens no domain without a memory
  // monitor, so there it gets the kernel's userfaultfd, which patches nothing. EFA's provider opens no domain
  // without a monitor unless its own cache is off too.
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

fi_info& choose_provider(const Functions& libfabric) {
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

  fi_info* chosen = libfabric.fi_dupinfo(best);
  if (chosen == nullptr) throw std::bad_alloc();
  note("provider %s on %s", chosen->fabric_attr->prov_name, chosen->domain_attr->name);
  return *chosen;
}

}  // namespace tessera::ofi
