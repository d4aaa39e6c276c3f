// open_framework [remote]: does to the framework "demo" what start-up does to a real one, twice over.
#include <cstdio>

#include "core/base/error.hpp"
#include "core/mca/catalogue.hpp"
#include "core/mca/framework.hpp"
#include "core/mca/parameters.hpp"
#include "core/os/messages.hpp"
#include "core/report/explanation.hpp"

int main(int argc, char**) {
  using namespace tessera;
  constexpr Framework demo{"demo", 1};
  try {
    check_parameters(host_services());
    for (int session = 0; session < 2; ++session) {
      demo.open(mca::listing_services());
      if (argc > 1) demo.open(mca::listing_services(), true);
      std::string names;
      for (const Component& component : demo.components()) {
        names += fmt::format(" {}", component.name);
        for (const tessera_parameter* parameter : component.steering)
          fmt::print("steering {}={}\n", parameter->full_name, parameter->number);
      }
      fmt::print("order:{}\n", names);
      if (!demo.components().empty()) explain::used("demo", demo.components().front().name);
      demo.close();
    }
    std::fflush(stdout);
    explain::print();
  } catch (const Error& error) {
    say(error.what());
    return 1;
  }
}
