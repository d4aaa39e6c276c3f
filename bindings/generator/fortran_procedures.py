"""Decides which procedures Fortran has, and writes their entry points."""
from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass
from typing import Iterator

from c_bindings import NOTICE, Form, forms
from description import Api
from fortran_arguments import NARROW_ATTRIBUTES, Argument, Signature

ONLY_IN_C = re.compile(r"MPIX_|MPI_T_|\w+_(toint|fromint)$")
NOT_IN_F08 = NARROW_ATTRIBUTES | {"MPI_Keyval_free", "MPI_Attr_delete"}
# Their large forms differ only in a callback, so a generic name cannot tell the two apart.
NAMED_LARGE = {"MPI_Op_create_c", "MPI_Register_datarep_c"}
OWN_CHAPTERS = {"own", "removed"}
# What stands in for a C function.
CALLEES = {"MPI_Type_create_struct": "create_struct"}

Parameters = tuple[tuple[str, str], ...]


@dataclass
class Procedure:
    signature: Signature
    arguments: list[Argument]
    is_for_drop_in: bool = False
    is_own: bool = False  # C has no such function.

    @property
    def form(self) -> Form:
        return self.signature.form

    @property
    def dummies(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.fortran_type]

    @property
    def has_ierror(self) -> bool:
        return self.form.function.result == "int" and self.form.name not in ("MPI_Pcontrol", "MPI_F_sync_reg")

    @property
    def has_descriptors(self) -> bool:
        return self.signature.modern and any(dummy.fortran_type == "choice" for dummy in self.dummies)

    @property
    def is_bound_to_c(self) -> bool:
        """Without BIND(C), gfortran passes a section such as a(:)%x as a copy that ends with the call."""
        return self.has_descriptors and self.signature.keeps_buffers

    @property
    def has_c_pointer_form(self) -> bool:
        return not self.signature.modern and any(dummy.name == "baseptr" for dummy in self.dummies)

    @property
    def generic_name(self) -> str:
        return self.form.name if self.form.name in NAMED_LARGE else self.form.name.removesuffix("_c")

    @property
    def specific_name(self) -> str:
        if not self.signature.modern:
            return self.form.name
        return self.form.name + ("_f08ts" if self.has_descriptors else "_f08")

    def symbols(self) -> list[str]:
        names = [self.specific_name, *([f"{self.specific_name}_cptr"] if self.has_c_pointer_form else [])]
        names = [prefix + name for name in names for prefix in ("P", "")]
        endings = ("_", "__") if self.is_for_drop_in else ("_",)
        return names if self.is_bound_to_c else [name.lower() + end for end in endings for name in names]

    def parameters(self) -> Parameters:
        """Their C types and names."""
        return (*((dummy.c_type, dummy.name) for dummy in self.dummies),
                *([("int*", "ierror")] if self.has_ierror else []),
                *(("std::size_t", f"{dummy.name}_length") for dummy in self.dummies if dummy.is_string))

    def body(self) -> str:
        name = self.form.name
        values = [argument.value for argument in self.arguments]
        if self.is_own:
            call = f"P{name}({', '.join(values)})"
        else:
            callee = CALLEES.get(name, f"call_by<{name}, P{name}>")
            call = f"{callee}({', '.join(['entry', *values])})"
        if not self.has_ierror:
            return f"{call};" if self.form.function.result == "int" else f"return {call};"
        sections = [f"{argument.name}_section" for argument in self.arguments if argument.preparation]
        lines = [argument.preparation for argument in self.arguments if argument.preparation]
        culprit = f'"{self.form.name}", {self.handler_owner()}'
        lines += [f"if ({section}.is_refused()) return report(ierror, {section}.raise({culprit}));"
                  for section in sections]
        if re.match(r"MPI_(Init$|Init_thread|Session_init|Abi_get_fortran)", self.form.name):
            lines.append("announce_properties();")
        lines.append(f"const int code = {call};")
        if self.signature.makes_request and sections:
            kept = f"keep_copies(request, {{{', '.join(f'&{section}' for section in sections)}}})"
            return "\n".join([*lines, f"report(ierror, code == MPI_SUCCESS ? {kept} : code);"])
        return "\n".join([*lines, "report(ierror, code);"])

    def handler_owner(self) -> str:
        owners = ("comm", "win", "fh", "session")
        return next((dummy.value for dummy in self.dummies if dummy.name in owners and dummy.intent == "in"),
                    "MPI_COMM_SELF")


def procedures(api: Api, modern: bool) -> Iterator[Procedure]:
    for chapter in api.chapters:
        declared: list[str] = []
        for form in forms(api, chapter):
            if ONLY_IN_C.match(form.name):
                continue
            is_obsolete = form.name in NOT_IN_F08 or chapter.name == "removed"
            if is_obsolete if modern else form.name.endswith("_c"):
                continue
            signature = Signature(form, modern)
            procedure = Procedure(signature, signature.arguments(), is_own=chapter.name in OWN_CHAPTERS)
            # Addresses and counts are integers of one kind, so a large form may be no different.
            previous, declared = declared, [dummy.fortran_type.replace("COUNT", "ADDRESS")
                                            for dummy in procedure.dummies]
            if not form.large or declared != previous:
                yield procedure


def own_functions(api: Api) -> list[str]:
    """What only Fortran has is first written as a C function, and then wrapped like the rest."""
    return [f"static {form.prototype('P')} {{\n{textwrap.indent(form.function.body, '  ')}\n}}\n"
            for chapter in api.chapters if chapter.name in OWN_CHAPTERS for form in forms(api, chapter)]


def entry_points(api: Api) -> str:
    return source(api, [*procedures(api, modern=False), *procedures(api, modern=True)], [])


def definitions_of(result: str, parameters: Parameters, body: str, names: list[str]) -> list[str]:
    """One body, with an entry for the PMPI names and one for the others, which a profiler in C is to see."""
    declared = [f"{c_type} {name}" for c_type, name in parameters]
    shared = f"body_of_{names[0]}"
    lines = [f"static {result} {shared}({', '.join(['[[maybe_unused]] Entry entry', *declared])}) {{\n"
             f"{textwrap.indent(body, '  ')}\n}}"]
    for entry, initials in (("unprofiled", "Pp"), ("profiled", "Mm")):
        first, *others = (name for name in names if name[0] in initials)
        values = ", ".join([f"Entry::{entry}", *(name for _, name in parameters)])
        prototype = f"{result} {first}({', '.join(declared)})"
        lines.append(f"[[gnu::weak]] {prototype} {{ return {shared}({values}); }}")
        lines += [f'[[gnu::weak, gnu::alias("{first}")]] decltype({first}) {other};' for other in others]
    return lines


def source(api: Api, chosen: list[Procedure], further_definitions: list[str]) -> str:
    """Procedures that would have the same code are one function with several names."""
    names_by_code: dict[tuple[str, Parameters, str], list[str]] = {}
    for procedure in chosen:
        result = "void" if procedure.form.function.result == "int" else procedure.form.function.result
        code = (result, procedure.parameters(), procedure.body())
        names_by_code.setdefault(code, []).extend(procedure.symbols())
    definitions = [line for code, names in names_by_code.items() for line in definitions_of(*code, names)]
    headers = ["attributes", "callbacks", "descriptors", "entry", "handles", "lengths", "plain_arguments",
               "properties", "section", "strings"]
    return "\n".join([f"// {NOTICE}", *(f'#include "bindings/fortran/{header}.hpp"' for header in headers),
                      "\nusing namespace tessera::fortran;\n", *own_functions(api),
                      '#pragma GCC visibility push(default)\nextern "C" {', *definitions,
                      *further_definitions, "}\n#pragma GCC visibility pop\n"])
