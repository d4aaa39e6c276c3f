// Tells --explain which algorithms a component has run, each once.
#pragma once

#include <atomic>
#include <tessera/algorithms/names.hpp>
#include <tessera/component.hpp>

namespace tessera::plugin {

// Lower numbers are the algorithms of rules.hpp. A component numbers its own algorithms from here, up to 31.
inline constexpr int first_own_algorithm = 16;

namespace detail {

// A bit for each algorithm. Hidden, so that each component has its own.
[[gnu::visibility("hidden")]] inline constinit std::atomic<std::uint32_t>
    noted_algorithms[std::size(operation_names)]{};

[[gnu::cold, gnu::noinline]] inline void note_first_use(tessera_coll_operation operation, int number,
                                                        const char* name) {
  noted_algorithms[operation].fetch_or(1U << number, std::memory_order_relaxed);
  const std::string algorithm{name != nullptr ? name : algorithms_of(operation)[number]};
  note("%s by %s", operation_names[operation].name, algorithm.c_str());
}

}  // namespace detail

// The algorithms of rules.hpp need no name.
inline void note_algorithm(tessera_coll_operation operation, int number, const char* name = nullptr) {
  if ((detail::noted_algorithms[operation].load(std::memory_order_relaxed) >> number & 1U) == 0) [[unlikely]]
    detail::note_first_use(operation, number, name);
}

}  // namespace tessera::plugin
