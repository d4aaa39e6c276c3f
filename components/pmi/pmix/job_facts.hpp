// What a PMIx server knows about a job before its ranks have put anything.
#pragma once

#include <tessera/pmi.h>

#include <optional>
#include <string>

#include "values.hpp"

namespace tessera::pmix {

std::optional<int> number_about(const pmix_proc_t& process, const char* key);

// The attributes of pmi.h, or else the job's text or number under that key of PMIx.
std::optional<std::string> attribute_of(const pmix_proc_t& self, const char* name);

void visit_process_sets(const pmix_proc_t& self, tessera_pmi_set_visitor* visit, void* context);

}  // namespace tessera::pmix
