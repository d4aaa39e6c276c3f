// Every parameter, of the library and of all plugins, as a control variable.
#pragma once

#include <tessera/component.h>

#include "instance/tool/support.hpp"

namespace tessera::tool {

class ControlVariable : public Described {
 public:
  ControlVariable(Described described, const tessera_parameter& parameter);

  MPI_Datatype type() const;
  int scope() const;
  int verbosity() const;
  MPI_T_enum enumeration() const;

  // How many items of the type a buffer must hold.
  int count() const;
  void read(void* buffer) const;
  void write(const void* buffer) const;

 private:
  tessera_parameter current() const;
  std::string text_in(const void* buffer) const;

  // Without its strings, which are copied below since they are freed with a plugin's manifest.
  tessera_parameter parameter_;
  std::string choices_;
  std::string default_text_;
  Enumeration enumeration_;
  bool listed_too_late_;  // Listed after start-up, so read-only. A reported scope may not change.
};

// They are listed on first use, and never change.
std::span<const ControlVariable> control_variables();
const Enumeration& enumeration_behind(MPI_T_enum handle);

Handles<const ControlVariable*, MPI_T_cvar_handle>& control_handles();

}  // namespace tessera::tool
