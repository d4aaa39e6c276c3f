// libFuzzer's way in. The variable FUZZ_TARGET names the target.
#include <cstdlib>

#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace tessera::fuzz;
  static Check* const check = [] {
    const char* name = std::getenv("FUZZ_TARGET");
    require(name != nullptr && targets().contains(name), "FUZZ_TARGET names a folder of seeds");
    return targets()[name];
  }();
  check({data, size});
  return 0;
}
