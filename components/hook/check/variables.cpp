// Finds local variables by the debug information, and static ones by their symbols.
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <tessera/hook.h>
#include <unistd.h>
#include <unwind.h>

#include <tessera/foreign_library.hpp>

#include "memory.hpp"

namespace tessera::check {
namespace {

struct Frame {
  std::uintptr_t instruction = 0;
  std::uintptr_t top = 0;  // DWARF's "canonical frame address", from which its variables are counted.
};

// The unwinder gives each frame's bottom, which is the top of the one that it has called.
std::optional<Frame> frame_at(std::uintptr_t address) {
  struct Search {
    std::uintptr_t address;
    Frame frame;
  } search{address, {}};
  const _Unwind_Trace_Fn step = [](_Unwind_Context* context, void* given) {
    auto& [wanted, frame] = *static_cast<Search*>(given);
    if (_Unwind_GetCFA(context) > wanted) {
      frame.top = _Unwind_GetCFA(context);
      return _URC_END_OF_STACK;
    }
    frame.instruction = _Unwind_GetIP(context) - 1;
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(step, &search);
  return search.frame.instruction != 0 && search.frame.top != 0 ? std::optional{search.frame} : std::nullopt;
}

class Variables {
 public:
  Variables() : session_{dwfl_begin(&callbacks_)} {
    dwfl_linux_proc_report(session_, ::getpid());
    dwfl_report_end(session_, nullptr, nullptr);
  }

  std::optional<MemoryObject> local_at(std::uintptr_t address, Frame frame) const {
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = dwfl_addrdie(session_, frame.instruction, &bias);
    if (unit == nullptr) return std::nullopt;
    std::vector<MemoryObject> found;
    search(*unit, {address, frame.top, frame.instruction - bias}, false, found);
    // Variables whose lives do not overlap may share a place.
    return found.size() == 1 ? std::optional{found.front()} : std::nullopt;
  }

  std::optional<MemoryObject> static_at(std::uintptr_t address) const {
    Dwfl_Module* module = dwfl_addrmodule(session_, address);
    GElf_Off offset = 0;
    GElf_Sym symbol{};
    const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
    if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || offset >= symbol.st_size)
      return std::nullopt;
    return MemoryObject{std::string{"the variable "} + name, address - offset + symbol.st_size};
  }

 private:
  struct Wanted {
    std::uintptr_t address;
    std::uintptr_t top_of_frame;
    Dwarf_Addr instruction;
  };

  // Null unless the attribute is one operation of that kind, which holds wherever the program is.
  const Dwarf_Op* single_operation(Dwarf_Die& entry, unsigned name, std::uint8_t atom) const {
    Dwarf_Attribute attribute;
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    const bool is_read = dwarf_attr(&entry, name, &attribute) != nullptr &&
                         dwarf_getlocation(&attribute, &operations, &count) == 0;
    return is_read && count == 1 && operations->atom == atom ? operations : nullptr;
  }

  // Goes down through the scopes that hold the instruction.
  void search(Dwarf_Die& scope, Wanted wanted, bool counts_from_top, std::vector<MemoryObject>& found) const {
    Dwarf_Die entry;
    for (int end = dwarf_child(&scope, &entry); end == 0; end = dwarf_siblingof(&entry, &entry)) {
      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
        if (auto variable = counts_from_top ? describe(entry, wanted) : std::nullopt)
          found.push_back(*variable);
      } else if (tag == DW_TAG_namespace || tag == DW_TAG_module) {
        search(entry, wanted, false, found);
      } else if (dwarf_haspc(&entry, wanted.instruction) > 0) {
        const bool is_function = tag == DW_TAG_subprogram;
        search(entry, wanted,
               is_function ? single_operation(entry, DW_AT_frame_base, DW_OP_call_frame_cfa) != nullptr
                           : counts_from_top,
               found);
      }
    }
  }

  // Without its typedefs and qualifiers.
  bool find_type(Dwarf_Die& entry, Dwarf_Die& type) const {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) != nullptr &&
           dwarf_peel_type(&type, &type) == 0;
  }

  std::optional<MemoryObject> describe(Dwarf_Die& variable, Wanted wanted) const {
    const Dwarf_Op* place = single_operation(variable, DW_AT_location, DW_OP_fbreg);
    const char* name = dwarf_diename(&variable);
    Dwarf_Die type;
    Dwarf_Word size = 0;
    if (place == nullptr || name == nullptr || !find_type(variable, type) ||
        dwarf_aggregate_size(&type, &size) != 0)
      return std::nullopt;
    const std::uintptr_t begin = wanted.top_of_frame + place->number;
    if (wanted.address - begin >= size) return std::nullopt;
    MemoryObject object{std::string{"the variable "} + name, begin + size};
    while (dwarf_tag(&type) == DW_TAG_array_type)
      if (!find_type(type, type)) return object;
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;
    if (dwarf_tag(&type) != DW_TAG_base_type ||
        dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding) != 0)
      return object;
    object.element_size = dwarf_bytesize(&type);
    object.element_name = dwarf_diename(&type) != nullptr ? dwarf_diename(&type) : "numbers";
    if (encoding == DW_ATE_float) object.element_kind = TESSERA_ELEMENT_FLOATING;
    if ((encoding == DW_ATE_signed || encoding == DW_ATE_unsigned) && object.element_size > 1)
      object.element_kind = TESSERA_ELEMENT_INTEGER;
    return object;
  }

  const plugin::ForeignLibrary library{"libdw.so.1"};
  TESSERA_IMPORT(dwarf_aggregate_size);
  TESSERA_IMPORT(dwarf_attr);
  TESSERA_IMPORT(dwarf_attr_integrate);
  TESSERA_IMPORT(dwarf_bytesize);
  TESSERA_IMPORT(dwarf_child);
  TESSERA_IMPORT(dwarf_diename);
  TESSERA_IMPORT(dwarf_formref_die);
  TESSERA_IMPORT(dwarf_formudata);
  TESSERA_IMPORT(dwarf_getlocation);
  TESSERA_IMPORT(dwarf_haspc);
  TESSERA_IMPORT(dwarf_peel_type);
  TESSERA_IMPORT(dwarf_siblingof);
  TESSERA_IMPORT(dwarf_tag);
  TESSERA_IMPORT(dwfl_addrdie);
  TESSERA_IMPORT(dwfl_addrmodule);
  TESSERA_IMPORT(dwfl_begin);
  TESSERA_IMPORT(dwfl_build_id_find_debuginfo);
  TESSERA_IMPORT(dwfl_linux_proc_find_elf);
  TESSERA_IMPORT(dwfl_linux_proc_report);
  TESSERA_IMPORT(dwfl_module_addrinfo);
  TESSERA_IMPORT(dwfl_report_end);

  const Dwfl_Callbacks callbacks_{dwfl_linux_proc_find_elf, dwfl_build_id_find_debuginfo, nullptr, nullptr};
  Dwfl* session_;
};

}  // namespace

std::optional<MemoryObject> variable_at(std::uintptr_t address) try {
  static const Variables variables;
  const std::optional<Frame> frame = frame_at(address);
  return frame ? variables.local_at(address, *frame) : variables.static_at(address);
} catch (const plugin::Declined& declined) {
  plugin::note("variables are not checked: %s", declined.reason);
  return std::nullopt;
}

}  // namespace tessera::check
