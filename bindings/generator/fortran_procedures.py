"""Decides which procedures Fortran has, and what each does."""
from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Iterator

from c_bindings import Form, forms
from description import Api
from fortran_arguments import NARROW_ATTRIBUTES, Argument, Signature

ONLY_IN_C = re.compile(r"MPI_T_|\w+_(toint|fromint)$")
NOT_IN_F08 = NARROW_ATTRIBUTES | {"MPI_Keyval_free", "MPI_Attr_delete"}
# Their large forms differ only in a callback, so a generic name cannot tell the two apart.
NAMED_LARGE = {"MPI_Op_create_c", "MPI_Register_datarep_c"}
OWN_CHAPTERS = {"own", "removed"}
# What stands in for a C function.
CALLEES = {"MPI_Type_create_struct": "create_struct", "MPIX_Comm_ishrink": "start_shrink"}
# Other MPIs disagree on the type of these flags, so the modules take this one too.
OTHER_FLAG_TYPES = {"MPIX_Comm_agree": "logical", "MPIX_Comm_is_revoked": "integer"}

Parameters = tuple[tuple[str, str], ...]


@dataclass
class Procedure:
    signature: Signature
    arguments: list[Argument]
    is_own: bool = False  # C has no such function.

    @property
    def form(self) -> Form:
        return self.signature.form

    @property
    def dummies(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.fortran_type]

    @property
    def has_ierror(self) -> bool:
        if self.form.name == "MPI_Pcontrol":
            return self.signature.modern and self.signature.family == "mpich"
        return self.form.function.result == "int" and self.form.name != "MPI_F_sync_reg"

    @property
    def has_descriptors(self) -> bool:
        return self.signature.takes_sections and any(dummy.fortran_type == "choice" for dummy in self.dummies)

    @property
    def is_bound_to_c(self) -> bool:
        return self.has_descriptors and self.signature.has_standard_descriptors

    @property
    def generic_name(self) -> str:
        return self.form.name if self.form.name in NAMED_LARGE else self.form.name.removesuffix("_c")

    @property
    def specific_name(self) -> str:
        if not self.signature.modern:
            return self.form.name
        return self.form.name + ("_f08ts" if self.has_descriptors else "_f08")

    def specifics(self) -> dict[str, list[Argument]]:
        """The interfaces by name. Further ones give a dummy another type with the same bytes."""
        def retyped(name: str, fortran_type: str) -> list[Argument]:
            return [replace(dummy, fortran_type=fortran_type) if dummy.name == name else dummy
                    for dummy in self.dummies]

        specifics = {self.specific_name: self.dummies}
        if not self.signature.modern and any(dummy.name == "baseptr" for dummy in self.dummies):
            specifics[f"{self.specific_name}_cptr"] = retyped("baseptr", "type(c_ptr)")
        if (flag_type := OTHER_FLAG_TYPES.get(self.form.name)) and not self.signature.family:
            specifics[f"{self.specific_name}_{flag_type}"] = retyped("flag", flag_type)
        return specifics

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


def procedures(api: Api, modern: bool, family: str = "") -> Iterator[Procedure]:
    for chapter in api.chapters:
        declared: list[str] = []
        for form in forms(api, chapter):
            if ONLY_IN_C.match(form.name):
                continue
            is_obsolete = form.name in NOT_IN_F08 or chapter.name == "removed"
            if is_obsolete if modern else form.name.endswith("_c"):
                continue
            signature = Signature(form, modern, family)
            procedure = Procedure(signature, signature.arguments(), is_own=chapter.name in OWN_CHAPTERS)
            # Addresses and counts are integers of one kind, so a large form may be no different.
            previous, declared = declared, [dummy.fortran_type.replace("COUNT", "ADDRESS")
                                            for dummy in procedure.dummies]
            if not form.large or declared != previous:
                yield procedure
