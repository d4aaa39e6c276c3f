"""Writes a drop-in library's Fortran side: Tessera's own bindings, compiled for the other MPI's values."""
from __future__ import annotations

import re

import compat_modules
import fortran_entry_points
from c_bindings import Form, all_forms
from compat_entry_points import hidden_name, is_generated, is_persistent_collective
from compat_facts import NOTICE, Facts
from description import Api
from fortran_arguments import HANDLES
from fortran_entry_points import Symbol, code_of
from fortran_procedures import Procedure, procedures

POINTERS = {"MPI_IN_PLACE": "void*", "MPI_BUFFER_AUTOMATIC": "void*", "MPI_STATUS_IGNORE": "MPI_Status*",
            "MPI_UNWEIGHTED": "int*", "MPI_WEIGHTS_EMPTY": "int*"}
NULL_POINTERS = ["MPI_BOTTOM", "MPI_ERRCODES_IGNORE", "MPI_ARGV_NULL", "MPI_ARGVS_NULL"]

# Without one that is empty: C programs load these libraries too, and may have an mpi_send of their own.
ENDINGS = ("_", "__")
# MPICH 4.0 and 4.1 have these under the names that were proposed for them.
PROPOSED_NAMES = {f"MPI_Remove_error_{what}": [f"MPI_Delete_error_{what}", f"MPIX_Delete_error_{what}"]
                  for what in ("class", "code", "string")}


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


def prototypes_of(form: Form) -> list[str]:
    unprofiled = form.prototype("P")
    if is_generated(form):
        unprofiled = f'[[gnu::visibility("hidden")]] {unprofiled} asm("{hidden_name(form)}")'
    return [f"{unprofiled};", f"{form.prototype()};"]


def c_header(api: Api, abi_text: str, facts: Facts) -> str:
    """The mpi.h that the bindings see. Each kind of handle is a type of its own, as their templates need."""
    lines = [NOTICE, "#pragma once", "#include <stdint.h>",
             "#define TESSERA_ABI_H  // This takes its place.",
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
    prototypes = [line for form in all_forms(api) if not form.name.startswith("MPI_T_")
                  for line in prototypes_of(form)]
    return "\n".join([*lines, 'extern "C" {', *prototypes, "}", ""])


def is_large(procedure: Procedure) -> bool:
    return procedure.form.name.endswith("_c")


def names_of(procedure: Procedure, family: str) -> list[str]:
    """In lower case, and without what marks the interface."""
    form = procedure.form
    names = [form.name]
    if family == "mpich":
        names += PROPOSED_NAMES.get(form.name, [])
    if family == "openmpi" and is_persistent_collective(form):
        names.append(form.name.replace("MPI_", "MPIX_"))
    return [name.lower() for name in names]


def classic_symbols(procedure: Procedure, family: str) -> list[Symbol]:
    suffixes = [specific.removeprefix(procedure.form.name) for specific in procedure.specifics()]
    return [Symbol(prefix + name + suffix + ending) for ending in ENDINGS
            for name in names_of(procedure, family) for suffix in suffixes for prefix in ("p", "")]


def open_mpi_modern_symbols(procedure: Procedure) -> list[Symbol]:
    return [Symbol(f"{prefix}{name}_f08_") for name in names_of(procedure, "openmpi") for prefix in ("p", "")]


def mpich_modern_symbols(procedure: Procedure) -> list[Symbol]:
    suffix = "_f08ts_" if procedure.has_descriptors else "_f08_"
    names = [name + suffix for name in names_of(procedure, "mpich")]
    if is_large(procedure):  # As MPICH 4.0 and 4.1 name it.
        names.append(f"{procedure.form.name.removesuffix('_c').lower()}{suffix}large_")
    names += [re.sub(r"^(mpix?)_", r"p\1r_", name) for name in names]
    if procedure.form.name in ("MPI_Status_f2f08", "MPI_Status_f082f"):
        names += [f"__mpi_f08_types_MOD_{prefix}{procedure.form.name.lower()}" for prefix in ("p", "")]
    return [Symbol(name, has_other_sentinels=True) for name in names]


def symbols_of(procedure: Procedure, family: str) -> list[Symbol]:
    """None for what the family's Fortran lacks."""
    if procedure.form.name == "MPIX_Comm_ishrink" or family == "openmpi" and is_large(procedure):
        return []
    if not procedure.signature.modern:
        return classic_symbols(procedure, family)
    return open_mpi_modern_symbols(procedure) if family == "openmpi" else mpich_modern_symbols(procedure)


def callback_symbols(name: str) -> list[str]:
    return [*(name + ending for ending in ENDINGS), f"__mpi_f08_callbacks_MOD_{name}"]


def source(api: Api, facts: Facts, family: str) -> str:
    chosen = [(code_of(procedure), symbols) for modern in (False, True)
              for procedure in procedures(api, modern, family) if (symbols := symbols_of(procedure, family))]
    of_modules = compat_modules.definitions(facts, family)
    return fortran_entry_points.source(api, chosen, callback_symbols, of_modules)
