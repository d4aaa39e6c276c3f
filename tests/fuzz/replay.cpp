// Runs every target on each of its seeds, whole and cut short. Usage: replay_seeds FOLDER_OF_SEEDS
#include <cstdio>

#include "core/os/files.hpp"
#include "fuzz.hpp"

using namespace tessera;
using fuzz::require;

namespace {

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names = list_folder(folder).value_or(std::vector<std::string>{});
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  require(!names.empty(), folder + " holds seeds");
  return names;
}

void replay(fuzz::Check* check, const std::string& path) {
  constexpr std::size_t cuts = 40;
  std::fprintf(stderr, "%s\n", path.c_str());
  const std::string seed = read_file(path).value();
  for (std::size_t cut = 0; cut <= cuts; ++cut) check(seed.substr(0, seed.size() * cut / cuts));
}

}  // namespace

int main(int count, char** arguments) {
  require(count == 2 && arguments[1][0] == '/', "the argument is the absolute path of the seeds");
  const std::string seeds = arguments[1] + std::string("/");
  require(names_in(seeds).size() == fuzz::targets().size(), "each target has one folder of seeds");
  for (const auto& [name, check] : fuzz::targets()) {
    const std::string folder = seeds + name + '/';
    for (const std::string& file : names_in(folder)) replay(check, folder + file);
  }
}
