// The only file that sees Boost.DLL, which is slow to compile.
#define BOOST_DLL_USE_STD_FS
#include <boost/dll/shared_library.hpp>
#include <cstddef>
#include <cstring>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/mca/shared_object.hpp"
#include "core/os/elf_file.hpp"

namespace tessera::mca {
namespace {

constexpr const char* entry_name = "tessera_component_entry";

// The sizes of the structs when this interface version began. They may have grown since.
constexpr std::size_t smallest_component = offsetof(tessera_component, requested) + sizeof(std::int32_t);
constexpr std::size_t smallest_parameter = offsetof(tessera_parameter, full_name) + sizeof(const char*);

// Boost wraps the system's explanation in words of its own.
std::string_view system_explanation(std::string_view text) {
  const std::size_t start = text.find(": ", text.find("(dlerror"));
  if (start == text.npos) return text;
  text.remove_prefix(start + 2);
  return text.substr(0, text.rfind(')'));
}

void check_descriptor(const tessera_component* component) {
  if (!component) fail(MPI_ERR_OTHER, "its entry returned no descriptor");
  if (component->version != TESSERA_COMPONENT_VERSION)
    fail(MPI_ERR_OTHER,
         "it was built for version {} of the plugin interface, but this Tessera has version {}; rebuild it "
         "against this installation",
         component->version, TESSERA_COMPONENT_VERSION);
  if (component->size < smallest_component || !component->framework || !component->name ||
      !component->interface)
    fail(MPI_ERR_OTHER, "its descriptor lacks its size, framework, name or interface");
  for (const tessera_parameter* parameter = component->parameters; parameter; parameter = parameter->next) {
    if (parameter->size < smallest_parameter || !parameter->name ||
        parameter->type > TESSERA_PARAMETER_CHOICE)
      fail(MPI_ERR_OTHER, "one of its parameters lacks its size, name or type");
    if (parameter->type == TESSERA_PARAMETER_CHOICE && !parameter->choices)
      fail(MPI_ERR_OTHER, "its parameter \"{}\" lists no choices", parameter->name);
  }
}

}  // namespace

std::string inspect_shared_object(const std::string& path) {
  const ElfFile file(path);
  if (file.error() != 0) fail(MPI_ERR_OTHER, "it cannot be read: {}", std::strerror(file.error()));
  const std::optional<ElfW(Ehdr)>& header = file.header();
  if (!header) fail(MPI_ERR_OTHER, "it is not a shared library");
  if (header->e_type != ET_DYN || header->e_phentsize != sizeof(ElfW(Phdr)))
    fail(MPI_ERR_OTHER, "it is not a shared library for this kind of machine");
  if (file.segments().size() != header->e_phnum) fail(MPI_ERR_OTHER, "it is truncated; install it again");

  const std::uint64_t size = file.size();
  for (const ElfW(Phdr) & segment : file.segments())
    if (segment.p_filesz > 0 && (segment.p_offset > size || segment.p_filesz > size - segment.p_offset))
      fail(MPI_ERR_OTHER, "it is truncated at {} bytes; install it again", size);

  std::string digits;
  for (const unsigned char byte : file.build_id()) digits += fmt::format("{:02x}", byte);
  return digits;
}

tessera_component& load_shared_object(const std::string& path, const tessera_services& services) {
  // Nothing is unloaded: plugins and their libraries may leave threads and exit handlers behind.
  static Immortal<std::vector<boost::dll::shared_library>> libraries;
  try {
    // rtld_now, so that a missing function is an error here and not a crash later.
    libraries->emplace_back(path, boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local);
  } catch (const std::system_error& error) {
    fail(MPI_ERR_OTHER, "it cannot be loaded: {}", system_explanation(error.what()));
  }
  const boost::dll::shared_library& library = libraries->back();
  if (!library.has(entry_name)) fail(MPI_ERR_OTHER, "it is no Tessera plugin, as it lacks {}", entry_name);

  tessera_component* component = library.get<decltype(tessera_component_entry)>(entry_name)(&services);
  check_descriptor(component);
  return *component;
}

}  // namespace tessera::mca
