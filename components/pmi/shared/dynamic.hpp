// Spawning and names on the wire. The requests are PMI-1's, which Hydra also takes from a PMI-2 client.
#pragma once

#include <tessera/pmi.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "replies.hpp"

namespace tessera::pmi_wire {

// Under this key, a parent has its message put into its children's store.
inline constexpr const char* parent_key = "tessera-parent";

std::vector<std::pair<std::string, std::string>> info_of(const tessera_pmi_program& program);
// These make the request, and turn its reply or failure into what pmi.h returns.
int outcome_of_spawn(tessera_pmi_spawn* order, const std::function<Reply()>& ask);
int outcome_of_name(const std::function<Reply()>& ask, const char** port = nullptr);

int spawn_by_lines(tessera_pmi_spawn* order);
int publish_by_line(const char* service, const char* port);
int unpublish_by_line(const char* service, const char* port);
int look_up_by_line(const char* service, const char** port);

}  // namespace tessera::pmi_wire
