#include "job_facts.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>
#include <tessera/text.hpp>
#include <vector>

namespace tessera::pmix {
namespace {

// The server is not to wait for a key that it does not have.
Owned<pmix_value_t> fact_about(const pmix_proc_t& process, const char* key) {
  pmix_value_t* value = nullptr;
  if (PMIx_Get(&process, key, Directive(PMIX_IMMEDIATE).get(), 1, &value) != PMIX_SUCCESS) return nullptr;
  return Owned<pmix_value_t>(value);
}

std::optional<std::string> text_about(const pmix_proc_t& process, const char* key) {
  const Owned<pmix_value_t> value = fact_about(process, key);
  if (!value || value->type != PMIX_STRING || !value->data.string) return std::nullopt;
  return value->data.string;
}

std::vector<std::string> split_at_commas(const char* text) { return plugin::words_of(text ? text : "", ','); }

std::optional<std::string> process_mapping(const pmix_proc_t& job) {
  char* listed = nullptr;
  if (PMIx_Resolve_nodes(job.nspace, &listed) != PMIX_SUCCESS) return std::nullopt;
  const std::vector<std::string> nodes = split_at_commas(Owned<char>(listed).get());

  std::vector<int> node_of(number_about(job, PMIX_JOB_SIZE).value_or(0), -1);
  for (int node = 0; node < std::ssize(nodes); ++node) {
    pmix_proc_t* peers = nullptr;
    std::size_t count = 0;
    if (PMIx_Resolve_peers(nodes[node].c_str(), job.nspace, &peers, &count) != PMIX_SUCCESS) continue;
    const Owned<pmix_proc_t> owner(peers);
    for (const pmix_proc_t& peer : std::span(peers, count))
      if (peer.rank < node_of.size()) node_of[peer.rank] = node;
  }
  if (std::ranges::count(node_of, -1) > 0) return std::nullopt;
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
  const Owned<pmix_value_t> value = fact_about(process, key);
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
  if (std::strcmp(name, TESSERA_PMI_TOPOLOGY) == 0) return text_about(job, "pmix.hwlocxml2");
  if (const std::optional<int> number = number_about(job, name)) return std::to_string(*number);
  return text_about(job, name);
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
