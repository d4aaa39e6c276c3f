#include "job_facts.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <tessera/text.hpp>
#include <vector>

namespace tessera::pmix {
namespace {

OwnedValue fact_about(const pmix_proc_t& process, const char* key, std::span<Directive> directives) {
  static_assert(sizeof(Directive) == sizeof(pmix_info_t));
  pmix_value_t* value = nullptr;
  if (PMIx_Get(&process, key, directives.front().get(), directives.size(), &value) != PMIX_SUCCESS)
    return nullptr;
  return OwnedValue(value);
}

// The server is not to wait for a key that it does not have.
OwnedValue fact_about(const pmix_proc_t& process, const char* key) {
  Directive at_once[] = {Directive(PMIX_IMMEDIATE)};
  return fact_about(process, key, at_once);
}

std::optional<std::string> text_in(const OwnedValue& value) {
  if (!value || value->type != PMIX_STRING || !value->data.string) return std::nullopt;
  return value->data.string;
}

std::vector<std::string> split_at_commas(const char* text) { return plugin::words_of(text ? text : "", ','); }

std::optional<std::string> host_of(const pmix_proc_t& process) {
  Directive unasked[] = {Directive(PMIX_OPTIONAL)};
  return text_in(fact_about(process, PMIX_HOSTNAME, unasked));
}

// If Open MPI 4's mpirun has no rank on its own host, its server mixes up two hosts and forgets the ranks of
// one. It never answers a question about them, which PMIx_Resolve_peers would ask.
std::vector<int> known_ranks_on(const std::string& host, const pmix_proc_t& job) {
  Directive about_host[] = {Directive(PMIX_OPTIONAL), Directive(PMIX_NODE_INFO),
                            Directive(PMIX_HOSTNAME, host.c_str())};
  const auto listed = text_in(fact_about(with_rank(job, PMIX_RANK_UNDEF), PMIX_LOCAL_PEERS, about_host));
  std::vector<int> ranks;
  for (const std::string& rank : split_at_commas(listed.value_or("").c_str()))
    ranks.push_back(plugin::to_integer<int>(rank).value_or(-1));
  return ranks;
}

// A host's list of ranks saves asking about each of them.
std::optional<std::string> process_mapping(const pmix_proc_t& job) {
  const int size = number_about(job, PMIX_JOB_SIZE).value_or(0);
  std::map<std::string, int> nodes;
  std::vector<int> node_of(size, -1);
  for (int rank = 0; rank < size; ++rank) {
    if (node_of[rank] >= 0) continue;
    const std::optional<std::string> host = host_of(with_rank(job, rank));
    if (!host) return std::nullopt;
    node_of[rank] = nodes.try_emplace(*host, std::ssize(nodes)).first->second;
    const std::vector<int> peers = known_ranks_on(*host, job);
    if (std::ranges::count(peers, rank) == 0) continue;
    for (const int peer : peers)
      if (peer >= 0 && peer < size) node_of[peer] = node_of[rank];
  }
  std::string mapping = "(vector";
  for (const int node : node_of) mapping.append(",").append(std::to_string(node));
  return mapping + ')';
}

// Calls `read` with the answer, if there is one.
void query(const char* key, Directive* qualifier, const std::function<void(const pmix_value_t&)>& read) {
  char* keys[] = {const_cast<char*>(key), nullptr};
  pmix_query_t question{keys, qualifier ? qualifier->get() : nullptr, qualifier ? 1U : 0U};
  pmix_info_t* answers = nullptr;
  std::size_t count = 0;
  if (PMIx_Query_info(&question, 1, &answers, &count) != PMIX_SUCCESS) return;
  for (const pmix_info_t& answer : std::span(answers, count))
    if (std::strcmp(answer.key, key) == 0) read(answer.value);
  PMIX_INFO_FREE(answers, count);
}

std::vector<int> members_of(const std::string& set, const pmix_proc_t& self) {
  std::vector<int> ranks;
  Directive name(PMIX_PSET_NAME, set.c_str());
  query(PMIX_QUERY_PSET_MEMBERSHIP, &name, [&](const pmix_value_t& value) {
    if (value.type != PMIX_DATA_ARRAY || !value.data.darray || value.data.darray->type != PMIX_PROC) return;
    const pmix_data_array_t& members = *value.data.darray;
    for (const pmix_proc_t& member : std::span(static_cast<const pmix_proc_t*>(members.array), members.size))
      if (std::strcmp(member.nspace, self.nspace) == 0) ranks.push_back(static_cast<int>(member.rank));
  });
  return ranks;
}

}  // namespace

std::optional<int> number_about(const pmix_proc_t& process, const char* key) {
  const OwnedValue value = fact_about(process, key);
  // Servers differ in the types that they choose.
  switch (value ? value->type : PMIX_UNDEF) {
    case PMIX_INT:
    case PMIX_INT32:
      return value->data.int32;
    case PMIX_UINT:
    case PMIX_UINT32:
      return static_cast<int>(value->data.uint32);
    case PMIX_UINT16:
      return value->data.uint16;
    default:
      return std::nullopt;
  }
}

std::optional<std::string> attribute_of(const pmix_proc_t& self, const char* name) {
  const pmix_proc_t job = with_rank(self, PMIX_RANK_WILDCARD);
  if (std::strcmp(name, TESSERA_PMI_PROCESS_MAPPING) == 0) return process_mapping(job);
  if (std::strcmp(name, TESSERA_PMI_TOPOLOGY) == 0) return text_in(fact_about(job, "pmix.hwlocxml2"));
  if (const std::optional<int> number = number_about(job, name)) return std::to_string(*number);
  return text_in(fact_about(job, name));
}

void visit_process_sets(const pmix_proc_t& self, tessera_pmi_set_visitor* visit, void* context) {
  std::vector<std::string> names;
  query(PMIX_QUERY_PSET_NAMES, nullptr, [&](const pmix_value_t& value) {
    if (value.type == PMIX_STRING) names = split_at_commas(value.data.string);
  });
  // Each application context that names a set lists it again.
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const std::string& name : names) {
    const std::vector<int> ranks = members_of(name, self);
    if (!ranks.empty()) visit(context, name.c_str(), ranks.data(), static_cast<int>(ranks.size()));
  }
}

}  // namespace tessera::pmix
