"""Writes the C++ functions that Fortran calls, under all the symbols that compilers give them."""
from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from c_bindings import NOTICE, forms
from description import Api
from fortran_procedures import OWN_CHAPTERS, Parameters, Procedure, procedures

HEADERS = ["attributes", "callbacks", "descriptors", "entry", "handles", "lengths", "plain_arguments",
           "properties", "section", "shrink", "strings"]
# What gfortran adds to a name: by default, under -fsecond-underscore and under -fno-underscoring.
ENDINGS = ("_", "__", "")
OWNERS = ("comm_", "type_", "win_")


@dataclass(frozen=True)
class Code:
    result: str
    parameters: Parameters
    body: str
    sentinels: tuple[str, ...] = ()  # The parameters that may be one.


@dataclass(frozen=True)
class Symbol:
    name: str
    has_other_sentinels: bool = False  # Its callers have them in another spelling.


def code_of(procedure: Procedure) -> Code:
    result = procedure.form.function.result
    return Code("void" if result == "int" else result, procedure.parameters(), procedure.body(),
                tuple(dummy.name for dummy in procedure.dummies if dummy.may_be_sentinel))


def copy_callback(integer: str, body: str) -> Code:
    return Code("void", (("int*", "object"), ("int*", "key"), (f"{integer}*", "state"),
                         (f"{integer}*", "value"), (f"{integer}*", "copy"), ("int*", "keep"),
                         ("int*", "ierror")), f"{body}\n*ierror = MPI_SUCCESS;")


def predefined_callbacks() -> dict[Code, list[str]]:
    duplicate = "*copy = *value;\n*keep = 1;"
    delete = Code("void", (("int*", "object"), ("int*", "key"), ("void*", "value"), ("void*", "state"),
                           ("int*", "ierror")), "*ierror = MPI_SUCCESS;")
    return {copy_callback("void", "*keep = 0;"): [f"mpi_{owner}null_copy_fn" for owner in ("", *OWNERS)],
            copy_callback("int", duplicate): ["mpi_dup_fn"],
            copy_callback("MPI_Aint", duplicate): [f"mpi_{owner}dup_fn" for owner in OWNERS],
            delete: [f"mpi_{owner}null_delete_fn" for owner in ("", *OWNERS)],
            Code("void", (), "// Only its address matters."): ["mpi_conversion_fn_null",
                                                               "mpi_conversion_fn_null_c"]}


def own_functions(api: Api) -> list[str]:
    """What only Fortran has is first written as a C function, and then wrapped like the rest."""
    return [f"static {form.prototype('P')} {{\n{textwrap.indent(form.function.body, '  ')}\n}}\n"
            for chapter in api.chapters if chapter.name in OWN_CHAPTERS for form in forms(api, chapter)]


def definitions_of(code: Code, symbols: list[Symbol]) -> list[str]:
    """One body, with a short function for each way in. A profiler in C is not to see the PMPI names."""
    declared = [f"{c_type} {name}" for c_type, name in code.parameters]
    shared = f"body_of_{symbols[0].name}"
    unused = ", ".join(f"[[maybe_unused]] {parameter}" for parameter in ["Entry entry", *declared])
    lines = [f"static {code.result} {shared}({unused}) {{\n{textwrap.indent(code.body, '  ')}\n}}"]
    names_by_values: dict[str, list[str]] = {}
    for symbol in symbols:
        entry = "Entry::unprofiled" if symbol.name[0] in "Pp" else "Entry::profiled"
        values = [f"respelled({name})" if symbol.has_other_sentinels and name in code.sentinels else name
                  for _, name in code.parameters]
        names_by_values.setdefault(", ".join([entry, *values]), []).append(symbol.name)
    for arguments, (first, *others) in names_by_values.items():
        prototype = f"{code.result} {first}({', '.join(declared)})"
        lines.append(f"[[gnu::weak]] {prototype} {{ return {shared}({arguments}); }}")
        lines += [f'[[gnu::weak, gnu::alias("{first}")]] decltype({first}) {other};' for other in others]
    return lines


def source(api: Api, chosen: list[tuple[Code, list[Symbol]]], callback_symbols: Callable[[str], list[str]],
           further_definitions: list[str]) -> str:
    """Procedures that would have the same code are one function with several names."""
    symbols_by_code = {code: [Symbol(symbol) for name in names for symbol in callback_symbols(name)]
                       for code, names in predefined_callbacks().items()}
    for code, symbols in chosen:
        symbols_by_code.setdefault(code, []).extend(symbols)
    definitions = [line for code, symbols in symbols_by_code.items()
                   for line in definitions_of(code, symbols)]
    # A program that is not position-independent gives each of these an address of its own.
    converts = " && ".join(f"conversion != {symbol.name}" for symbols in symbols_by_code.values()
                           for symbol in symbols if "conversion_fn_null" in symbol.name)
    return "\n".join([f"// {NOTICE}", *(f'#include "bindings/fortran/{header}.hpp"' for header in HEADERS),
                      "\nusing namespace tessera::fortran;\n", *own_functions(api),
                      '#pragma GCC visibility push(default)\nextern "C" {', *definitions,
                      *further_definitions, "}\n#pragma GCC visibility pop\n",
                      f"bool tessera::fortran::converts(Procedure conversion) {{ return {converts}; }}\n"])


def symbols_of(procedure: Procedure) -> list[Symbol]:
    names = [prefix + name for name in procedure.specifics() for prefix in ("P", "")]
    if procedure.is_bound_to_c:
        return [Symbol(name) for name in names]
    # The options that change the ending also rename common blocks, which mpi_f08 does without.
    return [Symbol(name.lower() + ending, ending != "_" and not procedure.signature.modern)
            for ending in ENDINGS for name in names]


def entry_points(api: Api) -> str:
    chosen = [(code_of(procedure), symbols_of(procedure))
              for modern in (False, True) for procedure in procedures(api, modern)]
    return source(api, chosen, lambda name: [name + ending for ending in ENDINGS], [])
