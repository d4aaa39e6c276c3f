"""Writes mpif.h and the sources of the modules mpi and mpi_f08."""
from __future__ import annotations

import re
import string
import textwrap

from c_bindings import NOTICE
from description import Api, DescriptionError
from fortran_arguments import HANDLES, INTEGERS, Argument
from fortran_procedures import Procedure, procedures

DEFINITION = re.compile(r"^#define (MPIX?_\w+) +(?:\(\((MPI_\w+)\))?\(?(-?\w+)\)?$", re.M)
KINDS = {"MPI_INTEGER_KIND": 4, "MPI_ADDRESS_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_OFFSET_KIND": 8}
STATUS = {"MPI_STATUS_SIZE": 8, "MPI_SOURCE": 1, "MPI_TAG": 2, "MPI_ERROR": 3}
# What MPI-3.0 removed. bound_markers.hpp has the first two, and no datatype has one of these combiners.
REMOVED = {"MPI_LB": 0x7ffffff0, "MPI_UB": 0x7ffffff1, "MPI_COMBINER_HVECTOR_INTEGER": -1,
           "MPI_COMBINER_HINDEXED_INTEGER": -2, "MPI_COMBINER_STRUCT_INTEGER": -3}
CALLBACKS = {"MPI_CONVERSION_FN_NULL": "MPI_Datarep_conversion_function"} | {
    f"MPI_{owner.upper()}_{name}_FN": f"MPI_{owner}_{role}_attr_function" for owner in ("Comm", "Type", "Win")
    for name, role in (("NULL_COPY", "copy"), ("DUP", "copy"), ("NULL_DELETE", "delete"))}
# Programs declare these themselves, in ways that differ, so the modules must not.
WITHOUT_INTERFACE = re.compile(r"MPIX_(GPU_query|Query)_")
# Refuses gfortran's options that change even the kinds given by number: these then divide by zero.
KIND_GUARDS = {"MPI_FORBIDS_FINTEGER_4_INTEGER_8": "1/(4/kind(0_4))",
               "MPI_FORBIDS_FREAL_8": "1/(8/kind(0._8)*(kind(0._8)/8))"}


def with_kinds(line: str) -> str:
    """Options such as -fdefault-real-8 change the default kinds in the program, but not in the library."""
    line = re.sub(r"^(elemental )?(integer|logical)(?=[ ,])", r"\1\2(4)", line)
    return re.sub(r"^double precision", "real(8)", line)


def constants(abi: str, modern: bool) -> list[str]:
    values: dict[str, tuple[str, int]] = {}
    for name, c_type, text in DEFINITION.findall(abi):
        if not name.startswith(("MPI_T_", "MPI_F_")):
            # Fortran's strings need no room for a terminator.
            is_length = name.startswith("MPI_MAX_")
            values[name] = values[text] if text in values else (c_type or "int", int(text, 0) - is_length)
    if not modern:
        values |= {name: ("int", value) for name, value in REMOVED.items()}
    lines = []
    for name, (c_type, value) in values.items():
        if modern and c_type in HANDLES:
            lines += [f"type({c_type}), parameter :: {name} = {c_type}({value})"]
        else:
            lines += [f"{INTEGERS.get(c_type, 'integer')} {name}", f"parameter ({name} = {value})"]
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        lines += [f"logical {name}", f"parameter ({name} = .{str(modern).lower()}.)"]
    return lines


def sizes() -> list[str]:
    return [line for name, value in (KINDS | STATUS).items()
            for line in (f"integer {name}", f"parameter ({name} = {value})")]


def sentinels(modern: bool) -> list[str]:
    """The library knows them by their addresses, so each has a symbol that it defines too."""
    if modern:
        statuses = ["type(MPI_Status) MPI_STATUS_IGNORE", "type(MPI_Status) MPI_STATUSES_IGNORE(1)"]
    else:
        statuses = ["integer MPI_STATUS_IGNORE(MPI_STATUS_SIZE)",
                    "integer MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)"]
    lines = []
    for declaration in ["integer MPI_BOTTOM", "integer MPI_IN_PLACE", "integer MPI_BUFFER_AUTOMATIC",
                        "integer MPI_ERRCODES_IGNORE(1)", "integer MPI_UNWEIGHTED(1)",
                        "integer MPI_WEIGHTS_EMPTY(1)", "character MPI_ARGV_NULL(1)",
                        "character MPI_ARGVS_NULL(1, 1)", *statuses]:
        name = declaration.split()[1].partition("(")[0]
        block = f"tessera{name.removeprefix('MPI').lower()}"
        placement = f'bind(C, name="{block}_") :: {name}' if modern else f"common /{block}/ {name}"
        lines += [declaration, placement]
    return lines


def predefined_callbacks(modern: bool) -> list[str]:
    if modern:
        callbacks = CALLBACKS | {"MPI_CONVERSION_FN_NULL_C": "MPI_Datarep_conversion_function_c"}
        return [f"procedure({interface}) :: {name}" for name, interface in callbacks.items()]
    deprecated = ["MPI_NULL_COPY_FN", "MPI_DUP_FN", "MPI_NULL_DELETE_FN"]
    return [f"external {name}" for name in (*CALLBACKS, *deprecated)]


def result_type(procedure: Procedure) -> str:
    """Empty for a subroutine."""
    types = {"int": "", "double": "double precision", "MPI_Aint": INTEGERS["MPI_Aint"]}
    return types[procedure.form.function.result]


def terse_declaration(dummy: Argument, name: str) -> list[str]:
    if dummy.fortran_type == "choice" or dummy.name == "baseptr":
        return [f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}", f"integer {name}(*)"]
    fortran_type = re.sub(r"MPI_\w+_KIND", lambda kind: str(KINDS[kind[0]]), dummy.fortran_type)
    return [f"{fortran_type} {name}{'(*)' if dummy.shape else ''}"]


def terse_interfaces(api: Api) -> list[str]:
    """For the include file. Arguments are named by letters, so that each statement fits one line."""
    lines = ["interface"]
    for procedure in procedures(api, modern=False):
        if result_type(procedure) or any(dummy.name == "f08_status" for dummy in procedure.dummies):
            continue
        dummies = procedure.dummies + [Argument("ierror", "integer", "", "")] * procedure.has_ierror
        names = string.ascii_lowercase[:len(dummies)]
        lines.append(f"subroutine {procedure.specific_name}({','.join(names)})")
        lines += [line for dummy, name in zip(dummies, names) for line in terse_declaration(dummy, name)]
        lines.append("end subroutine")
    return [*lines, "end interface"]


def include_file(api: Api, abi: str, checks_arguments: bool) -> str:
    """Statements fill columns 7 to 72 and are never continued, which suits both source forms."""
    lines = [line for name, value in KIND_GUARDS.items()
             for line in (f"integer {name}", f"parameter ({name}={value})")]
    lines += [*sizes(), *constants(abi, False), *sentinels(False), *predefined_callbacks(False)]
    for procedure in procedures(api, modern=False):
        if result_type(procedure):
            for name in (procedure.specific_name, f"P{procedure.specific_name}"):
                lines += [f"{result_type(procedure)} {name}", f"external {name}"]
    if checks_arguments:
        lines += terse_interfaces(api)
    indented = [line if line.startswith("!") else f"      {with_kinds(line)}" for line in lines]
    if too_long := [line for line in indented if len(line) > 72]:
        raise DescriptionError(f"a line of mpif.h does not fit fixed form: {too_long[0]}")
    return "\n".join([f"! {NOTICE}", *indented, ""])


def declaration(dummy: Argument, modern: bool) -> list[str]:
    attributes = [f"intent({dummy.intent})"] if dummy.intent else []
    attributes += ["target"] if dummy.is_target else []
    if dummy.fortran_type != "choice":
        return [f"{', '.join([dummy.fortran_type, *attributes])} :: {dummy.name}{dummy.shape}"]
    if modern:
        attributes += ["asynchronous"] if dummy.is_target else []
        return [f"{', '.join(['type(*)', *attributes])} :: {dummy.name}(..)"]
    return [f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {dummy.name}",
            f"{', '.join(['type(*)', *attributes])} :: {dummy.name}(*)"]


def interface_body(procedure: Procedure, name: str, dummies: list[Argument]) -> list[str]:
    modern, result = procedure.signature.modern, result_type(procedure)
    names = [dummy.name for dummy in dummies] + ["ierror"] * procedure.has_ierror
    unit = "function" if result else "subroutine"
    binding = f' bind(C, name="{name}")' if procedure.is_bound_to_c else ""
    lines = [line for dummy in dummies for line in declaration(dummy, modern)]
    if procedure.has_ierror:
        lines.append(f"integer, {'optional, ' if modern else ''}intent(out) :: ierror")
    if result:
        lines.append(f"{result} :: {name}")
    imported = sorted(set(re.findall(r"(?<=\()(?:MPI_\w+|c_ptr)", "\n".join(lines))))
    heading = textwrap.wrap(f"{unit} {name}({', '.join(names)}){binding}", 110)
    return [" &\n".join(heading), *(f"import :: {entity}" for entity in imported), *lines, f"end {unit}"]


def declared_procedures(api: Api, modern: bool) -> list[Procedure]:
    return [procedure for procedure in procedures(api, modern)
            if not WITHOUT_INTERFACE.match(procedure.form.name)]


def interfaces(api: Api, modern: bool) -> list[str]:
    lines = []
    for procedure in declared_procedures(api, modern):
        bodies = procedure.specifics()
        for prefix in ("", "P"):
            generic = prefix + procedure.generic_name if modern or len(bodies) > 1 else ""
            lines.append(f"interface {generic}")
            for specific, dummies in bodies.items():
                lines += interface_body(procedure, prefix + specific, dummies)
            lines.append("end interface")
    return lines


def source(lines: list[str]) -> str:
    return "\n".join([f"! {NOTICE}", *map(with_kinds, lines), ""])


def module(api: Api, abi: str, modern: bool) -> str:
    return source([f"module {'mpi_f08' if modern else 'mpi'}",
                   "use, intrinsic :: iso_c_binding, only: c_ptr", "use tessera_types",
                   *(["use tessera_callbacks"] if modern else []), "implicit none", "private :: c_ptr",
                   *constants(abi, modern), *sentinels(modern), *predefined_callbacks(modern),
                   *interfaces(api, modern), "end module"])


def extension_modules(api: Api, abi: str) -> str:
    """Open MPI keeps its MPIX_ names apart. These pass on the same entities, so a program may use both."""
    lines = []
    for module_name, modern in (("mpi", False), ("mpi_f08", True)):
        names = [name for name, _, _ in DEFINITION.findall(abi)]
        names += [prefix + procedure.generic_name
                  for procedure in declared_procedures(api, modern) for prefix in ("", "P")]
        lines += [f"module {module_name}_ext",
                  *(f"use {module_name}, only: {name}" for name in names if "MPIX_" in name), "end module"]
    return source(lines)


def extension_include_file() -> str:
    return f"! {NOTICE}\n! Programs for Open MPI include this. The MPIX_ names are in mpif.h.\n"


def types_module() -> str:
    """What both modules have, so that a program can pass it from the one to the other."""
    types, comparisons = [], []
    for handle in HANDLES:
        types += [f"type, bind(C) :: {handle}", "integer :: MPI_VAL", "end type"]
        for operator, word in (("==", "same"), ("/=", "other")):
            name = f"{word}_{handle}"
            types += [f"interface operator({operator})", f"module procedure {name}", "end interface",
                      f"private :: {name}"]
            comparisons += [f"elemental logical function {name}(left, right)",
                            f"type({handle}), intent(in) :: left, right",
                            f"{name} = left%MPI_VAL {operator} right%MPI_VAL", "end function"]
    return source(["module tessera_types", "implicit none", *sizes(), *types,
                   "type, bind(C) :: MPI_Status", "integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR",
                   "integer :: MPI_internal(5)", "end type", 'include "sizeof.inc"',
                   "contains", *comparisons, "end module"])
