// mca_<framework>_<name>.manifest: a plugin's descriptor as text, which spares a process from loading a
// plugin only to learn that it does not need it. The build id says which file it describes.
#pragma once

#include <tessera/component.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::mca {

std::string write_manifest(const tessera_component& component, std::string_view build_id);

class Manifest {
 public:
  // Null if the text is damaged, of another format, or about another build.
  static std::unique_ptr<Manifest> parse(std::string_view text, std::string_view build_id);

  // A descriptor without functions or an interface table.
  const tessera_component& component() const { return component_; }

 private:
  using Record = std::vector<std::string>;

  bool read_component(const Record& record);
  bool read_parameter(const Record& record);

  std::vector<Record> records_;  // The descriptor points into these.
  std::vector<tessera_parameter> parameters_;
  tessera_component component_{};
};

}  // namespace tessera::mca
