#include "tools/doctor/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <tessera/json.hpp>
#include <tessera/text.hpp>

namespace tessera::doctor {
namespace {

using plugin::json_string;

constexpr double million = 1e6;

template <class Item, class Write>
std::string json_list(const std::vector<Item>& items, Write write, const char* separator = ", ") {
  std::vector<std::string> written(items.size());
  std::ranges::transform(items, written.begin(), write);
  return fmt::format("[{}]", fmt::join(written, separator));
}

std::string json_of_host(const HostFacts& host) {
  if (!host.failure.empty()) return fmt::format(R"({{"name": {}, "works": false}})", json_string(host.name));
  return fmt::format(R"({{"name": {}, "works": true, "active_cards": {}, "cards_down": {}}})",
                     json_string(host.name), json_list(host.active_cards, json_string),
                     json_list(host.cards_down, json_string));
}

std::string json_of_link(const LinkFacts& link) {
  const std::string hosts = json_list(std::vector{link.first, link.second}, json_string);
  if (!link.failure.empty()) return fmt::format(R"({{"hosts": {}, "works": false}})", hosts);
  return fmt::format(R"({{"hosts": {}, "works": true, "latency_us": {:.2f}, "bandwidth_mb_per_s": {:.1f}}})",
                     hosts, link.latency * million, link.bandwidth / million);
}

std::string json_of_finding(const Finding& finding) {
  return fmt::format(R"({{"severity": "{}", "hosts": {}, "problem": {}, "fix": {}, "details": {}}})",
                     finding.is_broken ? "broken" : "warning", json_list(finding.hosts, json_string),
                     json_string(finding.problem), json_string(finding.fix), json_string(finding.details));
}

}  // namespace

std::string as_text(const Facts& facts, const std::vector<Finding>& findings) {
  std::string text;
  for (const HostFacts& host : facts.hosts) {
    if (!host.failure.empty()) continue;
    text += host.active_cards.empty()
                ? fmt::format("{} runs jobs, with no RDMA card\n", host.name)
                : fmt::format("{} runs jobs, with {}\n", host.name, fmt::join(host.active_cards, " and "));
  }
  for (const LinkFacts& link : facts.links)
    if (link.failure.empty())
      text += fmt::format("{} to {}: {:.1f} us, {:.0f} MB/s\n", link.first, link.second,
                          link.latency * million, link.bandwidth / million);
  for (const Finding& finding : findings) {
    text += fmt::format("{}: {}.\n  {}\n", finding.is_broken ? "BROKEN" : "warning", finding.problem,
                        finding.fix);
    for (const std::string& line : plugin::words_of(finding.details, '\n')) text += "  | " + line + '\n';
  }
  return findings.empty() ? text + "All is well.\n" : text;
}

std::string as_json(const Facts& facts, const std::vector<Finding>& findings) {
  constexpr const char* separator = ",\n  ";
  return fmt::format("{{\"hosts\": {},\n \"links\": {},\n \"findings\": {}}}\n",
                     json_list(facts.hosts, json_of_host, separator),
                     json_list(facts.links, json_of_link, separator),
                     json_list(findings, json_of_finding, separator));
}

}  // namespace tessera::doctor
