"""Turns another MPI's table of values into C++ tables that pair them with Tessera's."""
from __future__ import annotations

import re

# The constants that one parameter may hold, by the name of their table.
GROUPS = {
    "access_modes": r"MPI_MODE_(APPEND|CREATE|DELETE_ON_CLOSE|EXCL|RD.*|SEQUENTIAL|UNIQUE_OPEN|WRONLY)",
    "assertions": r"MPI_MODE_NO.*",
    "bindings": r"MPI_T_BIND_.*",
    "combiners": r"MPI_COMBINER_.*",
    "comparisons": r"MPI_(IDENT|CONGRUENT|SIMILAR|UNEQUAL)",
    "distribution_arguments": r"MPI_DISTRIBUTE_DFLT_DARG",
    "distributions": r"MPI_DISTRIBUTE_(NONE|BLOCK|CYCLIC)",
    "error_classes": r"MPIX?_(T_)?ERR_.*",
    "flavours": r"MPI_WIN_FLAVOR_.*",
    "keys": r"MPI_(KEYVAL_INVALID|TAG_UB|IO|HOST|WTIME_IS_GLOBAL|APPNUM|LASTUSEDCODE|UNIVERSE_SIZE"
            r"|WIN_(BASE|DISP_UNIT|SIZE|CREATE_FLAVOR|MODEL))",
    "lock_types": r"MPI_LOCK_.*",
    "models": r"MPI_WIN_(UNIFIED|SEPARATE)",
    "orders": r"MPI_ORDER_.*",
    "ranks": r"MPI_(ANY_SOURCE|PROC_NULL|ROOT|UNDEFINED)",
    "scopes": r"MPI_T_SCOPE_.*",
    "seek_origins": r"MPI_SEEK_.*",
    "split_types": r"MPI_(COMM_TYPE_.*|UNDEFINED)",
    "tags": r"MPI_ANY_TAG",
    "thread_levels": r"MPI_THREAD_.*",
    "topologies": r"MPI_(CART|GRAPH|DIST_GRAPH|UNDEFINED)",
    "type_classes": r"MPI_TYPECLASS_.*",
    "variable_classes": r"MPI_T_PVAR_CLASS_.*",
    "verbosities": r"MPI_T_VERBOSITY_.*",
}

# These become constants of their own, in lower case and without the prefix.
SINGLE = (r"MPI_(MAX_.*|IN_PLACE|BUFFER_AUTOMATIC|STATUS_IGNORE|UNWEIGHTED|WEIGHTS_EMPTY|ERR_LASTCODE"
          r"|DISPLACEMENT_CURRENT)")

# Programs copy Open MPI's predefined objects into themselves, at these sizes.
OBJECT_BYTES = {"MPI_Comm": 512, "MPI_Datatype": 512, "MPI_Errhandler": 1024, "MPI_File": 1536,
                "MPI_Group": 256, "MPI_Info": 256, "MPI_Message": 256, "MPI_Op": 2048, "MPI_Request": 256,
                "MPI_Session": 512, "MPI_Win": 512}

# Datatypes that Tessera lacks. Each gets a number that the standard ABI leaves unused, and that calls refuse.
LACKING_TYPES = ["MPI_LB", "MPI_UB", "MPI_2COMPLEX", "MPI_2DOUBLE_COMPLEX"]
FIRST_UNUSED_TYPE = 0x2f0

NOTICE = "// Generated from a table of another MPI's values. Do not edit.\n"


class Facts:
    def __init__(self, abi_text: str, table_text: str) -> None:
        rows = [line.split() for line in table_text.splitlines() if line and not line.startswith("#")]
        self.values = {row[0]: row[1] for row in rows}
        self.objects = {row[0]: row[2] for row in rows if len(row) > 2 and row[2].isidentifier()}
        self.in_fortran = {row[0]: row[2] for row in rows if len(row) > 2 and row[0] not in self.objects}
        handles = re.findall(r"^#define (\w+) \(\((MPI_\w+)\)(0x\w+)\)", abi_text, re.M)
        handles += [(name, "MPI_Datatype", hex(number))
                    for number, name in enumerate(LACKING_TYPES, FIRST_UNUSED_TYPE)]
        self.handles = {name: (kind, number) for name, kind, number in handles if name in self.values}

    def header(self) -> str:
        lines = [NOTICE, "#pragma once", '#include "bindings/compat/tables.hpp"']
        lines += [f'extern "C" [[gnu::visibility("default")]] tessera::compat::PredefinedObject<'
                  f"{OBJECT_BYTES[self.handles[name][0]]}> {symbol};"
                  for name, symbol in self.objects.items()]
        lines.append("namespace tessera::compat::foreign {")
        for group, pattern in GROUPS.items():
            pairs = [f"{{{name}, {value}}}"
                     for name, value in (*self.values.items(), *self.in_fortran.items())
                     if re.fullmatch(pattern, name)]
            if group == "distribution_arguments":
                pairs.append("{escaped_block_length, MPI_DISTRIBUTE_DFLT_DARG}")
            lines.append(f"inline constexpr Pair {group}[] = {{{', '.join(pairs)}}};")
        lines += [f"inline constexpr int {name.removeprefix('MPI_').lower()} = {value};"
                  for name, value in self.values.items() if re.fullmatch(SINGLE, name)]
        lines += [f"inline constexpr std::uintptr_t {bound}_bound_marker = {self.handles[name][1]};"
                  for bound, name in (("lower", "MPI_LB"), ("upper", "MPI_UB"))]
        for kind in OBJECT_BYTES:
            entries = [f"{{{number}, static_cast<int>({self.values[name]}), {self.address_of(name)}}}"
                       for name, (own_kind, number) in self.handles.items() if own_kind == kind]
            lines.append(f"template <> inline constexpr PredefinedHandle predefined<{kind}>[] = "
                         f"{{{', '.join(entries)}}};")
        return "\n".join([*lines, "}", ""])

    def address_of(self, name: str) -> str:
        return f"&{self.objects[name]}" if name in self.objects else "nullptr"

    def object_definitions(self) -> str:
        return "".join(f"decltype({symbol}) {symbol};\n" for symbol in self.objects.values())
