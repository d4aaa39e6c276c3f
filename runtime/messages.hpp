// Messages to the user that concern the whole job. Until it has joined one, a process acts as if it were
// alone.
#pragma once

#include <tessera/host.h>

#include "core/os/messages.hpp"

namespace tessera {

// True on only the first rank to ask with this text.
bool is_first_to_say(std::string_view text);

void say_once(std::string_view text);  // Once per job, however many ranks say it.
[[noreturn]] void say_and_end_job(std::string_view text);

// For tessera_services::host, in a rank.
const tessera_host_services& rank_host_services();

}  // namespace tessera
