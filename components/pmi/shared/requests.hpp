// The store, spawning and names of pmi.h, by the requests of launch.h.
#pragma once

#include <tessera/launch.h>
#include <tessera/pmi.h>

#include <cstddef>
#include <cstdint>

namespace tessera::native {

// Call it on joining, once `job` has the rank. It connects to nothing.
void offer_store(const tessera_launch_header& header, int memfd, std::uint32_t round, tessera_pmi_job* job);

// The same for a singleton, once it has a launcher.
void reach_server(const tessera_launch_header& header, int universe_size);

int put(const char* key, const void* value, std::size_t bytes);
int fence();
int get(std::int32_t rank, const char* key, void* value, std::size_t* bytes);
int is_first(std::uint64_t subject);

int spawn(tessera_pmi_spawn* order) noexcept;
const char* spawn_failure(std::uint64_t job) noexcept;
const char* parent_message() noexcept;
int publish_name(const char* service, const char* port) noexcept;
int unpublish_name(const char* service, const char* port) noexcept;
int look_up_name(const char* service, const char** port) noexcept;

}  // namespace tessera::native
