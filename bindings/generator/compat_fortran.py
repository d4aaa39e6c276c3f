"""Writes a drop-in library's Fortran side: Tessera's own bindings, compiled for the other MPI's values."""
from __future__ import annotations

import re
from dataclasses import replace

import fortran_procedures
from compat_entry_points import all_forms
from compat_facts import NOTICE, Facts
from description import Api
from fortran_arguments import HANDLES

POINTERS = {"MPI_IN_PLACE": "void*", "MPI_BUFFER_AUTOMATIC": "void*", "MPI_STATUS_IGNORE": "MPI_Status*",
            "MPI_UNWEIGHTED": "int*", "MPI_WEIGHTS_EMPTY": "int*"}
NULL_POINTERS = ["MPI_BOTTOM", "MPI_ERRCODES_IGNORE", "MPI_ARGV_NULL", "MPI_ARGVS_NULL"]

# The procedures behind the generic MPI_Sizeof in each family's module, and the bytes that they answer.
OPEN_MPI_SIZES = {"character": 1, "logical": 4, "int8": 1, "int16": 2, "int32": 4, "int64": 8, "real32": 4,
                  "real64": 8, "real128": 16, "complex32": 8, "complex64": 16, "complex128": 32}
MPICH_SIZES = {"ch": 1, "ch1": 1, "l": 4, "l4": 4, "i": 4, "i1": 1, "i2": 2, "i4": 4, "i8": 8, "r": 4,
               "r4": 4, "d": 8, "r8": 8, "cx": 8, "cx8": 8, "cx16": 16}
SIZE_PROCEDURES = {
    "openmpi": {f"{prefix}_sizeof_{kind}_{shape}_": size for kind, size in OPEN_MPI_SIZES.items()
                for shape in ("scalar", *(f"r{rank}" for rank in range(1, 16)))
                for prefix in ("mpi", "pmpi")},
    "mpich": {f"__mpi_sizeofs_MOD_mpi_sizeof_{kind}{shape}": size for kind, size in MPICH_SIZES.items()
              for shape in ("", "v")},
}

# Those behind == and /= for handles that are derived types.
COMPARISONS = {"openmpi": ("__mpi_types_MOD_ompi_{}_op_eq", "__mpi_types_MOD_ompi_{}_op_ne"),
               "mpich": ("__mpi_constants_MOD_{}eq", "__mpi_constants_MOD_{}neq")}


def constant(facts: Facts, name: str) -> str:
    value = facts.in_fortran.get(name, facts.values[name])
    if name in POINTERS:
        return f"#define {name} (({POINTERS[name]}){value})"
    if name in ("MPI_LB", "MPI_UB"):
        return f"#define TESSERA_INTEGER_OF_{name} {value}"
    if name in facts.handles:
        stem = facts.handles[name][0].replace("Datatype", "Type")
        return f"#define {name} P{stem}_fromint(static_cast<int>({value}))"
    return f"#define {name} ({value})"


def c_header(api: Api, abi_text: str, facts: Facts) -> str:
    """The mpi.h that the bindings see. Each kind of handle is a type of its own, as their templates need."""
    lines = [NOTICE, "#pragma once", "#include <stdint.h>",
             *re.findall(r"^typedef \w+ MPI_(?:Aint|Offset|Count);", abi_text, re.M),
             f"using MPI_Status = struct ForeignStatus {{ int all[{facts.values['MPI_F_STATUS_SIZE']}]; }};"]
    for kind in HANDLES:
        own_type = f"Foreign{kind.removeprefix('MPI_')}"
        if facts.objects or kind == "MPI_File":
            lines.append(f"using {kind} = struct {own_type}*;")
        else:
            lines += [f"enum class {own_type} : int;", f"using {kind} = {own_type};"]
    lines += re.findall(r"^typedef \w+ MPI_(?!T_)\w+_function[^;]*;", abi_text, re.M)
    lines += [constant(facts, name) for name in facts.values]
    lines += [f"#define {name} nullptr" for name in NULL_POINTERS]
    prototypes = [f"{form.prototype(prefix)};" for form in all_forms(api) for prefix in ("P", "")
                  if not form.name.startswith("MPI_T_")]
    return "\n".join([*lines, 'extern "C" {', *prototypes, "}", ""])


def module_procedures(family: str) -> list[str]:
    sizes = SIZE_PROCEDURES[family]
    lines = [f"void size_{size}(void*, int* size, int* code) {{ *size = {size}; *code = 0; }}"
             for size in sorted(set(sizes.values()))]
    lines += [f'[[gnu::alias("size_{size}")]] void {name}(void*, int*, int*);'
              for name, size in sizes.items()]
    for pattern, operator in zip(COMPARISONS[family], ("==", "!=")):
        lines += [f"int {pattern.format(kind.removeprefix('MPI_').lower())}"
                  f"(const int* left, const int* right) {{ return *left {operator} *right; }}"
                  for kind in HANDLES]
    return lines


def source(api: Api, family: str) -> str:
    procedures = [replace(procedure, is_for_drop_in=True)
                  for procedure in fortran_procedures.procedures(api, modern=False)]
    return fortran_procedures.source(api, procedures, module_procedures(family))
