"""Writes the man page of each function, and tessera(7), which lists them, into a build tree's share/.

Declarations, the arguments' rules and the handler of errors come from the description of the API, and the
prose from man/. A function that has no entry there gets no page, which a test then reports.
"""

import argparse
import re
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from c_bindings import PENDING_KINDS, Form
from description import Api, DescriptionError, Function, Parameter, read_api
from function_entries import Chapter, Entry, EntryError, read_chapter, read_table
from function_synopses import Synopses
from man_pages import Section

SOURCE = Path(__file__).resolve().parent.parent
TEXT = SOURCE / "packaging/man"


def listed(names: list[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def for_each_function(texts: dict[str, str]) -> list[str]:
    """Says once what holds for all functions of a page, and otherwise names those for which it holds."""
    names_by_text = defaultdict(list)
    for name, text in texts.items():
        names_by_text[text].append(name)
    if len(names_by_text) == 1:
        return [text for text in names_by_text if text]
    return [f"For {listed(names)}: {text}" for text, names in names_by_text.items() if text]


def code(blocks: list[str]) -> str:
    return "```\n" + "\n\n".join(block for block in blocks if block) + "\n```"


def definitions(rows: list[tuple[str, str]]) -> str:
    return "| Name | Meaning |\n|---|---|\n" + "\n".join(f"| {name} | {text} |" for name, text in rows)


@dataclass
class Library:
    """What all pages draw on."""
    api: Api
    synopses: Synopses
    functions: dict[str, Function]  # Also those that only Fortran has.
    rules: dict[str, str]  # By kind.
    meanings: dict[str, str]  # By an argument's name.


@dataclass
class Page:
    library: Library
    chapter: Chapter
    entry: Entry

    def mistake(self, text: str) -> EntryError:
        return EntryError(f"{self.entry.place}: {text}")

    @property
    def functions(self) -> list[Function]:
        """Those with a generated entry point in C, which checks its arguments and raises errors."""
        c_forms = self.library.synopses.c_forms
        return [form.function for name in self.entry.names for form in c_forms[name] if not form.large]

    def refuse_unknown_names(self) -> None:
        for name in self.entry.names:
            if name not in self.library.functions and f" {name}(" not in self.entry.c + self.entry.fortran:
                raise self.mistake(f"the description of the API has no function {name}")

    def synopsis(self) -> list[str]:
        prototypes = [*self.library.synopses.in_c(self.entry.names), self.entry.c]
        if not any(prototypes):
            return []
        header = "mpi-ext.h" if self.entry.names[0].startswith("MPIX_") else "mpi.h"
        return ["# Synopsis", code([f"#include <{header}>", *prototypes])]

    def fortran_synopsis(self) -> list[str]:
        blocks = [code([self.entry.fortran])] if self.entry.fortran else []
        for opening, modern in (("use mpi_f08", True), ("use mpi  ! or: include 'mpif.h'", False)):
            if interfaces := self.library.synopses.in_fortran(self.entry.names, modern):
                blocks.append(code([opening, *interfaces]))
        return ["# Fortran", *(blocks or ["There is no Fortran form."])]

    def description(self) -> list[str]:
        if not self.entry.purpose or not self.entry.paragraphs:
            raise self.mistake("a page needs a purpose and a description")
        anytime = "May be called at any time, also before `MPI_Init` and after `MPI_Finalize`."
        times = {function.name: anytime if "anytime" in function.marks else "" for function in self.functions}
        return ["# Description", *self.entry.paragraphs, *for_each_function(times)]

    def rule(self, parameter: Parameter, function: Function) -> str:
        """What the parameter's kind checks."""
        kind = parameter.kind_name
        if kind not in self.library.rules and self.library.api.kinds[kind].conversion != "$0":
            raise self.mistake(f'{TEXT / "kinds.txt"} does not say what the kind "{kind}" checks')
        text = re.sub(r"\$(\d)", lambda found: parameter.arguments[int(found[1]) - 1],
                      self.library.rules.get(kind, ""))
        # MPI_T has one class for all bad arguments; see caught_tool_error in the bindings.
        return re.sub(r"MPI_ERR_\w+", "MPI_T_ERR_INVALID", text) if "tool" in function.marks else text

    def arguments(self) -> list[str]:
        rules: dict[str, dict[str, str]] = defaultdict(dict)
        for function in self.functions:
            for parameter in function.parameters:
                rules[parameter.name][function.name] = self.rule(parameter, function)
        unchecked = re.findall(r"(\w+)(?:\[\])?[,)]", self.entry.c)
        for name in self.entry.names:
            if name in self.library.functions:
                unchecked += [parameter.name for parameter in self.library.functions[name].parameters]
        for name in unchecked:
            rules.setdefault(name, {})
        meanings = self.library.meanings | self.chapter.arguments | self.entry.arguments
        if unexplained := rules.keys() - meanings.keys():
            raise self.mistake(f'no "argument" line describes {listed(sorted(unexplained))}')
        rows = []
        for name, texts in rules.items():
            separator = " " if len(set(texts.values())) == 1 else "<br>"
            rows.append((f"`{name}`", separator.join([meanings[name], *for_each_function(texts)])))
        return ["# Arguments", definitions(rows)] if rows else []

    def where_errors_go(self, function: Function) -> str:
        if "bare" in function.marks:
            return "No error handler is called."
        if "tool" in function.marks:
            early = " Before `MPI_T_init_thread`, the result is `MPI_T_ERR_NOT_INITIALIZED`."
            returned = "Errors are returned, and go to no handler."
            return returned if "anytime" in function.marks else returned + early
        if any(parameter.kind_name in {"request", *PENDING_KINDS} for parameter in function.parameters):
            return ("An error of an operation goes to the error handler of that operation's communicator, "
                    "window or file. Other errors go to that of `MPI_COMM_SELF`.")
        form = Form(function, self.library.api.kinds, large=False)
        owner = re.search(r"(?<=raw_)\w+|MPI_FILE_NULL", form.handler_owner())
        name = owner[0] if owner else "MPI_COMM_SELF"
        if name == "errhandler":
            return "Errors go to `errhandler`."
        return f"Errors go to the error handler of `{name}`."

    def errors(self) -> list[str]:
        paragraphs = for_each_function({function.name: self.where_errors_go(function)
                                        for function in self.functions})
        rows = [(", ".join(f"`{name}`" for name in classes), text) for classes, text in self.entry.errors]
        if any("_ERR_" in text for text in self.arguments()):
            paragraphs.append("The class for each bad argument is under ARGUMENTS.")
        blocks = [*paragraphs, definitions(rows)] if rows else paragraphs
        return ["# Errors", *blocks] if blocks else []

    def limits(self) -> list[str]:
        items = "\n".join(f"- {limit}" for limit in self.entry.limits)
        return ["# Limits and choices in Tessera", items] if items else []

    def see_also(self) -> list[str]:
        related = [name for name in dict.fromkeys(self.entry.related) if name not in self.entry.names]
        pages = [f"`{name}`({3 if name.startswith('MPI') else 1})" for name in related if "." not in name]
        blocks = ["# See also", ", ".join([*pages, "`tessera`(7)"])]
        if manual := [name for name in related if name.endswith(".md")]:
            blocks.append(f"In the installation's `share/doc/tessera`: {listed(manual)}.")
        return blocks

    def write(self, section: Section) -> None:
        self.refuse_unknown_names()
        blocks = [*self.synopsis(), *self.description(), *self.arguments(), *self.errors(), *self.limits(),
                  *self.fortran_synopsis(), *self.see_also()]
        names = self.entry.names
        section.add_page(names, self.entry.purpose, "\n\n".join(blocks) + "\n")
        c_forms = self.library.synopses.c_forms
        large = [form.name for name in names for form in c_forms[name] if form.name != name]
        for alias in [*large, *(f"P{name}" for name in names + large)]:
            section.add_alias(alias, names[0])


def read_library() -> Library:
    bindings = SOURCE / "bindings"
    api = read_api([*sorted(bindings.glob("api/*.api")), *sorted(bindings.glob("fortran/*.api"))])
    functions = {function.name: function for chapter in api.chapters for function in chapter.functions}
    return Library(api, Synopses(api, SOURCE / "include/tessera/abi.h"), functions,
                   read_table(TEXT / "kinds.txt"), read_table(TEXT / "arguments.txt"))


def refuse_repeated_names(chapters: list[Chapter]) -> None:
    places: dict[str, str] = {}
    for entry in (entry for chapter in chapters for entry in chapter.pages):
        for name in entry.names:
            if name in places:
                raise EntryError(f"{entry.place}: {name} has a page already, at {places[name]}")
            places[name] = entry.place


def overview(chapters: list[Chapter]) -> str:
    blocks = [(TEXT / "tessera.md").read_text(encoding="utf-8"), "# Functions"]
    for chapter in sorted(chapters, key=lambda chapter: chapter.title):
        rows = [(", ".join(f"`{name}`" for name in entry.names), entry.purpose) for entry in chapter.pages]
        blocks += [f"## {chapter.title}", definitions(rows)]
    return "\n\n".join(blocks) + "\n"


def write_pages(share: Path, version: str) -> None:
    library = read_library()
    chapters = [read_chapter(file) for file in sorted(TEXT.glob("functions/*.txt"))]
    refuse_repeated_names(chapters)
    section = Section(share, 3, version)
    # A name that was a link in an earlier build may now be a page, and one that was a page may be gone.
    shutil.rmtree(section.folder, ignore_errors=True)
    for chapter in chapters:
        for entry in chapter.pages:
            Page(library, chapter, entry).write(section)
    Section(share, 7, version).add_page(["tessera"], "the rules and the list of Tessera's MPI functions",
                                        overview(chapters))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("share", type=Path)
    parser.add_argument("version")
    arguments = parser.parse_args()
    try:
        write_pages(arguments.share, arguments.version)
    except (DescriptionError, EntryError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
