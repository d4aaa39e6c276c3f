#include "core/os/loaded_objects.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string_view>

namespace tessera {
namespace {

// The dynamic linker's list does not change during the visit.
template <class Visit>
void with_list_locked(Visit visit) {
  const auto once = [](dl_phdr_info* first, std::size_t, void* visitor) {
    (*static_cast<Visit*>(visitor))(first->dlpi_adds);
    return 1;
  };
  ::dl_iterate_phdr(once, &visit);
}

link_map* own_object() {
  Dl_info info{};
  void* own = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&own_object), &info, &own, RTLD_DL_LINKMAP);
  return static_cast<link_map*>(own);
}

// PMIx has plugins of such names too, and unloads them.
bool is_plugin(std::string_view path) { return path.find("/tessera/mca_") != path.npos; }

}  // namespace

// With RTLD_NOLOAD, a library that is found but not loaded gives neither a handle nor an error.
bool is_installed(const char* library) {
  void* handle = ::dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return ::dlerror() == nullptr;
  ::dlclose(handle);
  return true;
}

LoadedObjects LoadedObjects::now() {
  LoadedObjects objects;
  const link_map* last = own_object();
  with_list_locked([&](std::uint64_t loads) {
    objects.loads = loads;
    while (last->l_next != nullptr) last = last->l_next;
    if (is_plugin(last->l_name)) objects.next = reinterpret_cast<const std::uintptr_t*>(&last->l_next);
  });
  return objects;
}

std::uint64_t LoadedObjects::count_loads() {
  std::uint64_t count = 0;
  with_list_locked([&](std::uint64_t loads) { count = loads; });
  return count;
}

}  // namespace tessera
