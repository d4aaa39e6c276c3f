#include "bindings/linkage/mixture.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "bindings/linkage/features.hpp"
#include "bindings/linkage/loaded_object.hpp"
#include "bindings/linkage/notes.hpp"

namespace tessera::compat {
namespace {

TESSERA_MARK_AS_OWN;

constexpr std::string_view way_out =
    "Build them all with Tessera's compiler wrappers, or all with those of one other MPI";

std::span<const ElfW(Phdr)> segments_of(const dl_phdr_info& object) {
  return {object.dlpi_phdr, object.dlpi_phnum};
}

template <class T>
T* start_of(const dl_phdr_info& object, const ElfW(Phdr) & segment) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF has only numbers.
  return reinterpret_cast<T*>(object.dlpi_addr + segment.p_vaddr);
}

bool has_note(const dl_phdr_info& object, const Note& note) {
  for (const ElfW(Phdr) & segment : segments_of(object))
    if (segment.p_type == PT_NOTE && note.is_among({start_of<const char>(object, segment), segment.p_memsz}))
      return true;
  return false;
}

Part part_of(const dl_phdr_info& object) {
  Part part{*object.dlpi_name != '\0' ? object.dlpi_name : program_invocation_name,
            {},
            has_note(object, compiled_with_own_header)};
  for (const ElfW(Phdr) & segment : segments_of(object)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    link_map map{};
    map.l_addr = object.dlpi_addr;
    map.l_ld = start_of<ElfW(Dyn)>(object, segment);
    redirect::LoadedObject{map}.for_each_needed(
        [&](std::string_view name) { part.needed_libraries.emplace_back(name); });
  }
  return part;
}

template <class Visit>
void for_each_loaded(Visit visit) {
  const auto call = [](dl_phdr_info* object, std::size_t, void* context) {
    (*static_cast<Visit*>(context))(*object);
    return 0;
  };
  dl_iterate_phdr(call, &visit);
}

}  // namespace

std::string describe_mixture(std::span<const Part> parts) {
  std::set<std::string_view> all_families;
  std::string list;
  for (const Part& part : parts) {
    if (!family_of(file_name_of(part.path)).empty()) continue;  // It belongs to an MPI itself.
    std::set<std::string_view> families;
    for (const std::string& library : part.needed_libraries)
      families.insert(family_of(file_name_of(library)));
    families.erase("");
    const bool has_only_header = part.has_own_header && families.insert("Tessera").second;
    if (families.empty()) continue;
    all_families.insert(families.begin(), families.end());

    list.append(list.empty() ? "" : "; ").append(part.path);
    const char* separator = " for ";
    for (const std::string_view family : families) {
      list.append(separator).append(family).append(family == "Tessera" && has_only_header ? "'s mpi.h" : "");
      separator = " and ";
    }
  }
  if (all_families.size() < 2) return {};
  return ("its parts were built for different MPIs: " + list + ". ").append(way_out);
}

std::string describe_own_mixture() {
  std::vector<Part> parts;
  for_each_loaded([&](const dl_phdr_info& object) {
    if (!has_note(object, part_of_tessera)) parts.push_back(part_of(object));
  });
  return describe_mixture(parts);
}

const char* find_loaded_mpi() {
  const char* found = nullptr;
  for_each_loaded([&](const dl_phdr_info& object) {
    if (is_another_mpi(file_name_of(object.dlpi_name)) && !has_note(object, part_of_tessera))
      found = object.dlpi_name;
  });
  return found;
}

void refuse_mixture(const std::string& other_cause) {
  std::string cause = describe_own_mixture();
  if (cause.empty()) cause = ("its parts use different MPIs: " + other_cause + ". ").append(way_out);
  // One message is enough: while the other ranks sleep, mpiexec sees rank 0 fail and ends them.
  if (const char* rank = std::getenv("PMI_RANK"); rank != nullptr && std::string_view{rank} != "0") sleep(1);
  std::fprintf(stderr, "tessera: %s cannot run, since %s.\n", program_invocation_short_name, cause.c_str());
  _exit(1);
}

}  // namespace tessera::compat
