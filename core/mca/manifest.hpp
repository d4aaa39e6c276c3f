// mca_<framework>_<name>.manifest: a plugin's serialised descriptor, which spares a process from loading a
// plugin only to learn that it does not need it. The build id says which file it describes.
#pragma once

#include <tessera/component.h>

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::mca {

std::string write_manifest(const tessera_component& component, std::string_view build_id);

class Manifest {
 public:
  struct Parameter {
    std::string name;
    std::uint16_t type, flags;
    std::int64_t minimum, maximum, default_number;
    std::string default_text, choices, help;
  };
  struct Contents {
    std::string framework, name;
    std::uint32_t interface_version;
    std::int32_t default_priority;
    std::string needed_when, description;
    std::vector<Parameter> parameters;
  };

  // Null if the bytes are damaged, of another format, or about another build.
  static std::unique_ptr<Manifest> parse(std::string_view bytes, std::string_view build_id);
  explicit Manifest(Contents contents);

  // A descriptor without functions or an interface table.
  const tessera_component& component() const { return component_; }

 private:
  Contents contents_;  // The descriptor points into these.
  std::list<tessera_parameter> parameters_;
  tessera_component component_{};
};

}  // namespace tessera::mca
