// Named in LD_AUDIT, this answers the loader's search for any MPI's library with one of Tessera's. Unlike
// LD_LIBRARY_PATH it also beats DT_RPATH and full paths, and unlike LD_PRELOAD it adds nothing to programs
// that want no MPI. See rtld-audit(7).
#include <cstdint>

#include "bindings/compat/redirect/restart.hpp"
#include "bindings/compat/redirect/system.hpp"
#include "bindings/linkage/features.hpp"

namespace tessera::redirect {
namespace {

using compat::file_name_of;

// The loader holds a lock while it calls here.
constinit Text prefix;                // Of the installation.
constinit std::string_view own_path;  // Within LD_AUDIT, which the program may overwrite once it runs.
constinit bool is_starting = true;
constinit bool must_stay = false;

bool find_own_path() {
  const std::string_view auditors = variable("LD_AUDIT");
  const std::size_t end_of_prefix = auditors.find(compat::auditor_file);
  if (end_of_prefix == std::string_view::npos) return false;
  std::string_view folder{auditors.data(), end_of_prefix};
  folder.remove_prefix(folder.rfind(':') + 1);
  prefix = {folder};
  own_path = {folder.data(), folder.size() + std::string_view{compat::auditor_file}.size()};
  return true;
}

bool is_drop_in(std::string_view path) {
  if (!path.starts_with(prefix.view())) return false;
  path.remove_prefix(prefix.view().size());
  return path.starts_with(compat::open_mpi_folder) || path.starts_with(compat::mpich_folder);
}

// "libmpi.so.40" for "libmpi.so.40.30.4".
std::string_view without_minor_versions(std::string_view name) {
  constexpr std::string_view suffix = ".so.";
  const std::size_t place = name.find(suffix);
  const std::size_t end = place == std::string_view::npos ? place : name.find('.', place + suffix.size());
  return end == std::string_view::npos ? name : std::string_view{name.data(), end};
}

// The files in the families' folders are the table of names.
const char* drop_in_named(std::string_view name) {
  static constinit Text path;
  for (const std::string_view folder : compat::family_folders) {
    path = {prefix.view(), folder, "/", without_minor_versions(name)};
    if (exists(path.c_str())) return path.c_str();
  }
  return nullptr;
}

// A name such as "libmpi.so" shows its family only by the links that lead from it.
const char* drop_in_behind_links(std::string_view first) {
  constexpr int most_links = 16;
  static constinit Text path;
  static constinit Text target;
  path = {first};
  for (int links = 0; links < most_links && read_link(path.c_str(), target); ++links) {
    if (const char* drop_in = drop_in_named(file_name_of(target.view()))) return drop_in;
    std::string_view parent = path.view();
    parent.remove_suffix(target.view().starts_with('/') ? parent.size() : file_name_of(parent).size());
    path = {parent, target.view()};
  }
  return nullptr;
}

const char* drop_in_for(std::string_view path) {
  const std::string_view name = file_name_of(path);
  if (!name.starts_with("libmpi")) return nullptr;
  if (!name.ends_with(".so")) return drop_in_named(name);
  return name.size() < path.size() ? drop_in_behind_links(path) : nullptr;
}

[[noreturn]] void refuse(std::string_view culprit, std::string_view deed, std::string_view what) {
  static constinit Text message;
  message = {"tessera: ",
             culprit,
             deed,
             what,
             ". Tessera has no drop-in library for that. Build it with Tessera's ",
             "compiler wrappers, or run it with its own MPI.\n"};
  // One message is enough: while the other ranks sleep, mpiexec sees rank 0 fail and ends them.
  if (const std::string_view rank = variable("PMI_RANK"); !rank.empty() && rank != "0") sleep_a_second();
  exit_saying(message);
}

// Stops a program that needs more of another MPI than the drop-in libraries have, before any of it runs.
void refuse_if_unsupported(const LoadedObject& object) {
  const bool is_mpi =
      compat::is_another_mpi(file_name_of(object.path())) && !compat::is_native_library(object.soname());
  if (is_drop_in(object.path()) || (!is_mpi && !object.needs_library(compat::is_foreign_library))) return;
  // ldd and tessera_info run nothing, and want the whole list.
  if (!variable("LD_TRACE_LOADED_OBJECTS").empty()) return;

  const std::string_view program = start.arguments[0] != nullptr ? start.arguments[0] : "the program";
  if (is_mpi) refuse(program, " was built for ", object.path());
  const std::string_view symbol =
      object.find_import([](std::string_view name) { return compat::lacking_feature(name) != nullptr; });
  if (!symbol.empty())
    refuse(object.path().empty() ? program : object.path(), " was built for another MPI, and uses ",
           compat::lacking_feature(symbol));
}

}  // namespace
}  // namespace tessera::redirect

using namespace tessera::redirect;

#pragma GCC visibility push(default)
extern "C" {

unsigned la_version(unsigned /*version*/) {
  // Every loader knows the first version, and the later ones add nothing that is used here. 0 declines.
  return find_own_path() ? 1 : 0;
}

char* la_objsearch(const char* name, std::uintptr_t* /*cookie*/, unsigned /*flag*/) {
  // A program that was built for Tessera is to run as if there were no drop-in libraries.
  if (is_starting && !must_stay &&
      (tessera::compat::is_native_library(name) || is_under_memory_checker(name)))
    restart_without(own_path, prefix.view());
  const char* const drop_in = drop_in_for(name);
  return const_cast<char*>(drop_in != nullptr ? drop_in : name);
}

unsigned la_objopen(link_map* map, Lmid_t /*space*/, std::uintptr_t* /*cookie*/) {
  if (map->l_ld == nullptr) return 0;
  const LoadedObject object{*map};
  refuse_if_unsupported(object);
  if (is_starting) {
    reserve_static_storage(object);
    must_stay |= names_folder_of_another_mpi(object, prefix.view());
  }
  return 0;  // Calls between objects are not audited, and so cost nothing more.
}

void la_activity(std::uintptr_t* /*cookie*/, unsigned flag) {
  if (flag == LA_ACT_CONSISTENT) is_starting = false;
}
}
#pragma GCC visibility pop
