// Spawning, names and deaths of pmi.h, through libpmix.
#pragma once

#include <tessera/pmi.h>

#include "values.hpp"

namespace tessera::pmix {

int spawn(tessera_pmi_spawn* order) noexcept;
const char* parent_message() noexcept;

int publish_name(const char* service, const char* port) noexcept;
int unpublish_name(const char* service, const char* port) noexcept;
int look_up_name(const char* service, const char** port) noexcept;

void report_deaths(const pmix_proc_t& self, void (*report)(int32_t rank)) noexcept;

}  // namespace tessera::pmix
