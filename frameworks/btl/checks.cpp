#include "frameworks/btl/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/mca/framework.hpp"

namespace tessera::btl {

tessera_btl checked_table(std::string_view name, const tessera_btl& given) {
  const tessera_btl table = zero_extended(given, given.size);
  if (!table.start || !table.reaches || !table.connect || !table.reserve || !table.commit || !table.progress)
    blame("btl", name,
          "lacks one of start, reaches, connect, reserve, commit and progress, which btl.h requires");
  const auto all_or_none = [&](const char* entries, auto... calls) {
    if (!(... && calls) && (... || calls)) blame("btl", name, fmt::format("has only some of {}", entries));
  };
  all_or_none("register_memory, deregister_memory, open_region, close_region, put and get",
              table.register_memory, table.deregister_memory, table.open_region, table.close_region,
              table.put, table.get);
  all_or_none("send_bulk, receive_bulk and withdraw_bulk", table.send_bulk, table.receive_bulk,
              table.withdraw_bulk);
  if (table.send_bulk && !table.forget) blame("btl", name, "has bulk transfers, but no forget to end them");
  if (table.cancel_receive && !table.send_bulk)
    blame("btl", name, "has cancel_receive, but no bulk transfers");
  if ((table.atomic || table.flush_puts) && !table.put)
    blame("btl", name, "has atomic or flush_puts, but no put");
  return table;
}

tessera_btl_endpoint checked_limits(const Channel& channel) {
  if (channel.endpoint == nullptr) blame("btl", channel.name, "has connected, but gives no endpoint");
  const tessera_btl_endpoint limits = zero_extended(
      *channel.endpoint,
      std::max<std::size_t>(channel.table->endpoint_size, offsetof(tessera_btl_endpoint, smallest_bulk)));
  const auto require = [&](const char* field, std::size_t bytes, std::size_t least) {
    if (bytes < least || bytes > PTRDIFF_MAX)
      blame(
          "btl", channel.name,
          fmt::format("gives {} bytes as {}, which must be at least {} and below 2^63", bytes, field, least));
  };
  constexpr std::size_t least_fragment = 64;
  require("smallest_fragment", limits.smallest_fragment, least_fragment);
  require("largest_fragment", limits.largest_fragment, limits.smallest_fragment);
  if (channel.bulk_btl != 0) require("smallest_bulk", limits.smallest_bulk, 1);
  if (channel.send_directly == nullptr) return limits;
  require("smallest_direct", limits.smallest_direct, 1);
  require("largest_direct", limits.largest_direct, 1);
  return limits;
}

}  // namespace tessera::btl
