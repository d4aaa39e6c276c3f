// Collectives on bcol/sm's real segment, in the steps that its algorithms take. The ranks have been started.
#pragma once

#include <cstdint>

namespace tessera::interleaving::segment {

inline constexpr const char* wrong_post = "a post is damaged, or of another round";

void join(int rank, int size);

void broadcast(int root, std::int64_t bytes);
void exchange_among_all(std::int64_t bytes);

}  // namespace tessera::interleaving::segment
