// write_manifest PLUGIN MANIFEST: run by tessera_add_component after it links a plugin.
#include <fstream>

#include "core/base/error.hpp"
#include "core/mca/catalogue.hpp"
#include "core/mca/shared_object.hpp"
#include "core/os/messages.hpp"

int main(int argc, char** argv) {
  using namespace tessera;
  if (argc != 3) {
    say("usage: write_manifest PLUGIN MANIFEST");
    return 2;
  }
  try {
    const std::string plugin = argv[1];
    const std::string build_id = mca::inspect_shared_object(plugin);
    if (build_id.empty()) fail(MPI_ERR_OTHER, "it has no build id; link it with -Wl,--build-id");
    const tessera_component& component = mca::load_shared_object(plugin, mca::listing_services());
    std::ofstream manifest(argv[2]);
    manifest << mca::write_manifest(component, build_id) << std::flush;
    if (!manifest) fail(MPI_ERR_OTHER, "{} cannot be written", argv[2]);
  } catch (const Error& error) {
    say("no manifest for {}: {}.", argv[1], error.what());
    return 1;
  }
}
