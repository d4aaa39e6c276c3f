#include "bindings/compat/redirect/restart.hpp"

#include "bindings/compat/redirect/system.hpp"
#include "bindings/linkage/features.hpp"

namespace tessera::redirect {
namespace {

using compat::file_name_of;

constexpr std::string_view reserve = "glibc.rtld.optional_static_tls=";

// The default, which is also about what the C library and OpenMP's take together.
constexpr std::size_t usual_reserve = 512;

// Empty without /proc.
const Text& own_program() {
  static constinit Text path;
  if (path.view().empty()) read_link("/proc/self/exe", path);
  return path;
}

bool sets_same_variable(std::string_view entry, const Text& setting) {
  return entry.starts_with(std::string_view{setting.c_str(), setting.view().find('=') + 1});
}

// Each setting is NAME=VALUE. Returns if that cannot be done.
void restart_with(std::initializer_list<const Text*> settings) {
  // Where the loader was run as a program, it has taken its own arguments away.
  if (file_name_of(own_program().view()).starts_with("ld-")) return;

  std::size_t count = 0;
  while (start.environment[count] != nullptr) ++count;
  auto** const environment =
      static_cast<char**>(__builtin_alloca((count + settings.size() + 1) * sizeof(char*)));
  char** next = environment;
  for (char* entry : std::span{start.environment, count}) {
    bool is_replaced = false;
    for (const Text* setting : settings) is_replaced |= sets_same_variable(entry, *setting);
    if (!is_replaced) *next++ = entry;
  }
  for (const Text* setting : settings) *next++ = const_cast<char*>(setting->c_str());
  *next = nullptr;
  execute(own_program().c_str(), start.arguments, environment);
}

std::size_t present_reserve() {
  std::string_view tunables = variable("GLIBC_TUNABLES");
  const std::size_t place = tunables.rfind(reserve);
  if (place == std::string_view::npos) return usual_reserve;
  tunables.remove_prefix(place + reserve.size());
  std::size_t bytes = 0;
  for (; !tunables.empty() && tunables[0] >= '0' && tunables[0] <= '9'; tunables.remove_prefix(1))
    bytes = 10 * bytes + (tunables[0] - '0');
  return bytes;
}

void restart_with_reserve(std::size_t bytes) {
  char digits[20];
  char* first = std::end(digits);
  for (; bytes > 0; bytes /= 10) *--first = static_cast<char>('0' + bytes % 10);

  // The last setting of a tunable counts.
  static constinit Text tunables;
  const std::string_view earlier = variable("GLIBC_TUNABLES");
  tunables = {"GLIBC_TUNABLES=", earlier, earlier.empty() ? "" : ":", reserve, {first, std::end(digits)}};
  restart_with({&tunables});
}

// For one folder of a DT_RPATH.
bool holds_another_mpi(std::string_view folder, std::string_view origin, std::string_view prefix) {
  std::string_view start;
  for (const std::string_view variable : {"$ORIGIN", "${ORIGIN}"}) {
    if (!folder.starts_with(variable)) continue;
    folder.remove_prefix(variable.size());
    start = origin;
  }
  static constinit Text path;
  path = {prefix, "/lib"};
  if (start.empty() && folder == path.view()) return false;
  for (const std::string_view name :
       {"libmpi_abi.so.1", "libmpi.so.40", "libmpi.so.12", "libmpich.so.12", "libmpi.so.0"}) {
    path = {start, folder, "/", name};
    if (exists(path.c_str())) return true;
  }
  return false;
}

}  // namespace

bool names_folder_of_another_mpi(const LoadedObject& object, std::string_view prefix) {
  std::string_view folders = object.rpath();
  if (folders.empty()) return false;
  std::string_view origin = object.path().empty() ? own_program().view() : object.path();
  origin.remove_suffix(file_name_of(origin).size());
  for (;;) {
    const std::size_t end = folders.find(':');
    if (end == std::string_view::npos) return holds_another_mpi(folders, origin, prefix);
    if (holds_another_mpi({folders.data(), end}, origin, prefix)) return true;
    folders.remove_prefix(end + 1);
  }
}

void reserve_static_storage(const LoadedObject& object) {
  static constinit std::size_t wanted = 0;
  wanted += object.static_storage_bytes();
  if (wanted > usual_reserve && wanted > present_reserve()) restart_with_reserve(wanted + 2 * usual_reserve);
}

bool is_under_memory_checker(std::string_view wanted_library) {
  if (wanted_library.starts_with("libc.so"))
    return file_name_of(own_program().view()).starts_with("valgrind");
  return wanted_library.starts_with("libasan.so") || wanted_library.starts_with("liblsan.so");
}

void restart_without(std::string_view auditor, std::string_view prefix) {
  static constinit Text auditors;
  const std::string_view all = variable("LD_AUDIT");
  auditors = {
      "LD_AUDIT=", {all.data(), auditor.data()}, {auditor.data() + auditor.size(), all.data() + all.size()}};

  static constinit Text folders;
  const std::string_view earlier = variable("LD_LIBRARY_PATH");
  folders = {"LD_LIBRARY_PATH="};
  for (const std::string_view folder : compat::family_folders)
    folders = {folders.view(), prefix, folder, ":"};
  const std::string_view ours = folders.view();
  folders = {{ours.data(), earlier.empty() ? ours.size() - 1 : ours.size()}, earlier};
  restart_with({&auditors, &folders});
}

}  // namespace tessera::redirect
