"""Declares functions in C and in Fortran for their man pages, from the description of the API."""

import re
import textwrap
from collections import defaultdict
from pathlib import Path

import c_bindings
import fortran_modules
import fortran_procedures
from description import Api
from fortran_arguments import Argument
from fortran_procedures import Procedure

WIDTH = 68  # What is left of a terminal's 80 columns.


def wrapped(declaration: str, continuation: str = "") -> str:
    """Breaks lines after commas, except those before a Fortran "::", and if need be after C's "("."""
    words = [word.replace(" ", "\0") for word in re.split(r", (?!.*::)", declaration)]
    lines = textwrap.wrap(", ".join(words), WIDTH - len(continuation), subsequent_indent="    ",
                          break_long_words=False)
    if len(lines[0]) > WIDTH and not continuation:
        lines[0] = lines[0].replace("(", "(\n    ", 1)
    return f"{continuation}\n".join(lines).replace("\0", " ")


def type_of(dummy: Argument, modern: bool) -> tuple[str, str]:
    """What stands before "::", and the shape. A program needs no more of the true interface than this."""
    if dummy.fortran_type == "choice":
        declared, shape = "type(*)", "(..)" if modern else "(*)"
    else:
        declared, shape = dummy.fortran_type, dummy.shape
    if modern and dummy.intent:
        declared += f", intent({dummy.intent})"
    if modern and dummy.is_target and dummy.fortran_type == "choice":
        declared += ", asynchronous"
    return declared, shape


def declarations(dummies: list[Argument], modern: bool) -> list[str]:
    names_by_type = defaultdict(list)
    for dummy in dummies:
        declared, shape = type_of(dummy, modern)
        names_by_type[declared].append(dummy.name + shape)
    return [wrapped(f"  {declared} :: {', '.join(names)}", " &") for declared, names in names_by_type.items()]


def interface(procedure: Procedure) -> list[str]:
    modern, result = procedure.signature.modern, fortran_modules.result_type(procedure)
    names = [dummy.name for dummy in procedure.dummies] + ["ierror"] * procedure.has_ierror
    unit = f"{result} function" if result else "subroutine"
    lines = [wrapped(f"{unit} {procedure.generic_name}({', '.join(names)})", " &"),
             *declarations(procedure.dummies, modern)]
    if procedure.has_ierror:
        lines.append(f"  integer{', optional, intent(out)' if modern else ''} :: ierror")
    return lines


def interfaces(procedures: list[Procedure]) -> list[str]:
    """Of a large form that shares its name and its arguments' names, only the types that differ are shown."""
    usual: dict[tuple[str, ...], Procedure] = {}
    blocks: list[str] = []
    for procedure in procedures:
        first = usual.setdefault((procedure.generic_name, *procedure.signature.names()), procedure)
        if first is procedure:
            blocks.append("\n".join(interface(procedure)))
            continue
        widened = [large for small, large in zip(first.dummies, procedure.dummies)
                   if large.fortran_type != small.fortran_type]
        blocks[-1] += "\n".join(["", "  ! or, for large counts:", *declarations(widened, modern=True)])
    return blocks


class Synopses:
    """A function's name here also stands for its large-count form."""

    def __init__(self, api: Api, abi: Path) -> None:
        self.abi = " ".join(abi.read_text(encoding="utf-8").split())
        self.c_forms: dict[str, list[c_bindings.Form]] = defaultdict(list)
        self.procedures: dict[tuple[str, bool], list[Procedure]] = defaultdict(list)
        for chapter in api.chapters:
            if chapter.name not in fortran_procedures.OWN_CHAPTERS:
                for form in c_bindings.forms(api, chapter):
                    self.c_forms[form.name.removesuffix("_c")].append(form)
        for modern in (True, False):
            for procedure in fortran_modules.declared_procedures(api, modern):
                self.procedures[procedure.form.name.removesuffix("_c"), modern].append(procedure)

    def callback_types(self, prototypes: str) -> list[str]:
        names = dict.fromkeys(re.findall(r"\bMPI_\w+_function(?:_c)?\b", prototypes))
        typedefs = (re.search(rf"typedef [\w (*]+\b{name}\)? ?\([^;]*;", self.abi) for name in names)
        return [wrapped(found[0]) for found in typedefs if found]

    def in_c(self, names: list[str]) -> list[str]:
        prototypes = [wrapped(f"{form.prototype()};") for name in names for form in self.c_forms[name]]
        return prototypes + self.callback_types(" ".join(prototypes))

    def in_fortran(self, names: list[str], modern: bool) -> list[str]:
        return interfaces([procedure for name in names for procedure in self.procedures[name, modern]])
