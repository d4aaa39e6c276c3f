#include "instance/tool/control_variables.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/immortal.hpp"
#include "core/base/text.hpp"
#include "core/mca/declarations.hpp"
#include "core/mca/parameters.hpp"
#include "core/mca/settings.hpp"
#include "core/mca/value.hpp"
#include "instance/instance.hpp"

namespace tessera::tool {
namespace {

constexpr int room_for_text = 2048;

std::vector<ControlVariable> list_control_variables() {
  std::vector<mca::Declaration> declarations = mca::all_declarations();
  std::ranges::sort(declarations, {}, &mca::Declaration::name);
  std::vector<ControlVariable> variables;
  variables.reserve(declarations.size());
  for (const auto& [framework, component, name, parameter] : declarations)
    variables.emplace_back(
        Described{name, parameter.help != nullptr ? parameter.help : "", framework, component}, parameter);
  return variables;
}

template <class Number>
Number load(const void* buffer) {
  Number number{};
  std::memcpy(&number, buffer, sizeof number);
  return number;
}

template <class Number>
void store(void* buffer, Number number) {
  std::memcpy(buffer, &number, sizeof number);
}

}  // namespace

ControlVariable::ControlVariable(Described described, const tessera_parameter& parameter)
    : Described{std::move(described)},
      parameter_{parameter},
      choices_{parameter.choices != nullptr ? parameter.choices : ""},
      default_text_{parameter.default_text != nullptr ? parameter.default_text : ""},
      listed_too_late_{start_up_has_begun()} {
  if (parameter.type == TESSERA_PARAMETER_BOOLEAN) enumeration_ = {"boolean", {"false", "true"}};
  if (parameter.type == TESSERA_PARAMETER_CHOICE) {
    const std::vector<std::string_view> choices = mca::items(choices_, ",");
    enumeration_ = {name, {choices.begin(), choices.end()}};
  }
}

MPI_Datatype ControlVariable::type() const {
  if (parameter_.type == TESSERA_PARAMETER_STRING) return MPI_CHAR;
  if (parameter_.type == TESSERA_PARAMETER_BYTES) return MPI_UNSIGNED_LONG_LONG;
  const bool fits_int = std::in_range<int>(parameter_.minimum) && std::in_range<int>(parameter_.maximum);
  return fits_int || !enumeration_.items.empty() ? MPI_INT : MPI_COUNT;
}

int ControlVariable::scope() const {
  const mca::Setting* setting = mca::settings().find(name);
  // The search path is read-only, since it has already been used to list these variables.
  if (listed_too_late_ || name == "mca_base_component_path" ||
      (setting != nullptr && setting->source == mca::Source::override_file))
    return MPI_T_SCOPE_READONLY;
  const bool must_agree = (parameter_.flags & TESSERA_PARAMETER_STEERING) != 0 || name == framework;
  return must_agree ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_LOCAL;
}

int ControlVariable::verbosity() const {
  return component == "base" ? MPI_T_VERBOSITY_USER_BASIC : MPI_T_VERBOSITY_TUNER_BASIC;
}

MPI_T_enum ControlVariable::enumeration() const {
  if (enumeration_.items.empty()) return MPI_T_ENUM_NULL;
  return reinterpret_cast<MPI_T_enum>(const_cast<Enumeration*>(&enumeration_));
}

tessera_parameter ControlVariable::current() const {
  tessera_parameter parameter = parameter_;
  parameter.choices = choices_.c_str();
  parameter.default_text = default_text_.c_str();
  try {
    mca::assign(parameter, mca::settings().find(name));
  } catch (const Error&) {
    mca::assign(parameter, nullptr);  // Start-up explains the bad value.
  }
  return parameter;
}

// A string can only be set to one that fits `room_for_text`, so no later value outgrows an earlier count.
int ControlVariable::count() const {
  if (type() != MPI_CHAR) return 1;
  return std::max(room_for_text, static_cast<int>(std::strlen(current().text)) + 1);
}

void ControlVariable::read(void* buffer) const {
  const tessera_parameter parameter = current();
  if (type() == MPI_CHAR) {
    std::memcpy(buffer, parameter.text, std::strlen(parameter.text) + 1);
  } else if (type() == MPI_INT) {
    store(buffer, static_cast<int>(parameter.number));
  } else {
    store(buffer, parameter.number);
  }
}

// The value as a user would have typed it.
std::string ControlVariable::text_in(const void* buffer) const {
  if (type() == MPI_CHAR) {
    const auto* text = static_cast<const char*>(buffer);
    if (strnlen(text, room_for_text) == room_for_text) refuse(MPI_T_ERR_INVALID);
    return text;
  }
  if (!enumeration_.items.empty()) return entry_at(enumeration_.items, load<int>(buffer), MPI_T_ERR_INVALID);
  const std::int64_t number = type() == MPI_INT ? load<int>(buffer) : load<std::int64_t>(buffer);
  if (number < parameter_.minimum || number > parameter_.maximum) refuse(MPI_T_ERR_INVALID);
  return std::to_string(number);
}

void ControlVariable::write(const void* buffer) const {
  if (start_up_has_begun() || scope() == MPI_T_SCOPE_READONLY) refuse(MPI_T_ERR_CVAR_SET_NEVER);
  change_parameter(name.c_str(), text_in(buffer).c_str());
}

std::span<const ControlVariable> control_variables() {
  static Immortal<std::vector<ControlVariable>> variables(list_control_variables());
  return *variables;
}

const Enumeration& enumeration_behind(MPI_T_enum handle) {
  if (handle == MPI_T_ENUM_NULL ||
      std::ranges::count(control_variables(), handle, &ControlVariable::enumeration) == 0)
    refuse(MPI_T_ERR_INVALID_HANDLE);
  return *reinterpret_cast<const Enumeration*>(handle);
}

Handles<const ControlVariable*, MPI_T_cvar_handle>& control_handles() {
  static Immortal<Handles<const ControlVariable*, MPI_T_cvar_handle>> handles;
  return *handles;
}

}  // namespace tessera::tool
