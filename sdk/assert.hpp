// Invariants. The sanitizer builds define TESSERA_ASSERTIONS and check them; other builds only compile them.
//
//   TESSERA_ASSERT(request.activity != nullptr, "only a pending request can be described");
#pragma once

#include <cstdio>
#include <cstdlib>

namespace tessera::plugin::detail {

#ifdef TESSERA_ASSERTIONS
inline constexpr bool checks_assertions = true;
#else
inline constexpr bool checks_assertions = false;
#endif

[[noreturn, gnu::cold]] inline void assertion_failed(const char* file, int line, const char* condition,
                                                     const char* rule) {
  std::fprintf(stderr, "tessera: %s:%d: broken invariant: %s (%s)\n", file, line, rule, condition);
  std::abort();
}

}  // namespace tessera::plugin::detail

#define TESSERA_ASSERT(condition, rule)                         \
  (!::tessera::plugin::detail::checks_assertions || (condition) \
       ? void()                                                 \
       : ::tessera::plugin::detail::assertion_failed(__FILE__, __LINE__, #condition, rule))
