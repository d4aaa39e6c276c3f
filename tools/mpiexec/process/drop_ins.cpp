#include "tools/mpiexec/process/drop_ins.hpp"

#include <unistd.h>

#include <algorithm>

#include "bindings/linkage/features.hpp"
#include "core/os/elf_file.hpp"
#include "core/os/installation.hpp"

namespace tessera::launcher {
namespace {

// Whether the program itself names the standard ABI's library, and leaves the choice to LD_LIBRARY_PATH. The
// LD_AUDIT library handles all other programs.
bool is_native(const std::string& program) {
  const ElfFile file(program);
  return !file.has_rpath() && std::ranges::any_of(file.needed_libraries(), compat::is_native_library);
}

void put_first(Variables& variables, const std::string& name, const std::string& path) {
  std::string& list = variables[name];
  list = list.empty() ? path : path + ':' + list;
}

void take_out(Variables& variables, const std::string& name, const std::string& ending) {
  const auto variable = variables.find(name);
  if (variable == variables.end()) return;
  std::string& list = variable->second += ':';
  for (std::size_t place = 0; (place = list.find(ending + ':')) != std::string::npos;) {
    const std::size_t start = list.rfind(':', place) + 1;
    list.erase(start, place + ending.size() + 1 - start);
  }
  if (list.empty()) {
    variables.erase(variable);
  } else {
    list.pop_back();
  }
}

}  // namespace

void forget_drop_ins(Variables& variables) {
  take_out(variables, "LD_AUDIT", compat::auditor_file);
  for (const char* folder : compat::family_folders) take_out(variables, "LD_LIBRARY_PATH", folder);
}

void use_drop_ins(Variables& variables, const std::string& program) {
  forget_drop_ins(variables);  // A spawned job inherits its parent's entries.
  const std::string& prefix = installation_prefix();
  const std::string auditor = prefix + compat::auditor_file;
  if (prefix.find(':') != std::string::npos || ::access(auditor.c_str(), R_OK) != 0) return;
  if (!is_native(program)) return put_first(variables, "LD_AUDIT", auditor);
  // The LD_AUDIT library would set the same path, but would have to execute the program again.
  for (const char* folder : compat::family_folders) put_first(variables, "LD_LIBRARY_PATH", prefix + folder);
}

}  // namespace tessera::launcher
