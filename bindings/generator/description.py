"""Reads the description of the API; ../README.md gives its format."""
from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator

MARKS = {"large", "anytime", "bare", "narrow", "unlocked", "variadic", "collective", "together",
         "no_file_yet", "tool"}
KIND = re.compile(r"kind (\w+): ([^=|]+?)(?: \| ([^=]+?))?(?: = (.+))?", re.S)
HANDLE = re.compile(r"handle (\w+): (\w+) = (\w+)")
FUNCTION = re.compile(r"(MPIX?_\w+)\((.*?)\)(?: \[([\w, ]+)\])?(?: -> ([\w*]+))?\n(.+)", re.S)
OBSERVATION = re.compile(r"(bytes|check|checked|device): (.*)\n")
ALTERNATIVES = re.compile(r"<(\w+(?:\|\w+)+)>")
PARAMETER = re.compile(r"(\w+): (\w+)(?:\((.*)\))?", re.S)


class DescriptionError(Exception):
    pass


@dataclass(frozen=True)
class Kind:
    c_type: str
    large_c_type: str
    conversion: str = "$0"


@dataclass
class Parameter:
    name: str
    kind_name: str
    arguments: list[str]


@dataclass
class Function:
    name: str
    parameters: list[Parameter]
    marks: set[str]
    result: str
    body: str
    # The lines "bytes:", "check:", "checked:" and "device:" at the start of the body.
    observations: dict[str, str] = field(default_factory=dict)


@dataclass
class Chapter:
    name: str
    includes: list[str] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)


@dataclass
class Api:
    kinds: dict[str, Kind] = field(default_factory=dict)
    chapters: list[Chapter] = field(default_factory=list)


def split_at_commas(text: str) -> list[str]:
    """Splits at the commas that no parentheses enclose."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def entries(text: str) -> Iterator[tuple[int, str]]:
    """Yields each unindented line together with the indented ones below it, and its line number."""
    for found in re.finditer(r"^[^\s#].*(?:\n+[ ]+.*)*", text, re.M):
        yield text.count("\n", 0, found.start()) + 1, found[0]


def variants(entry: str) -> list[str]:
    """An entry with <a|b> in it stands for two: one with each first alternative, and one with each second."""
    parts = ALTERNATIVES.split(entry)
    lists = [text.split("|") for text in parts[1::2]]
    if len({len(words) for words in lists}) > 1:
        raise DescriptionError("its lists of alternatives differ in length")
    return [parts[0] + "".join(word + text for word, text in zip(words, parts[2::2]))
            for words in zip(*lists)] or [entry]


def handle_kinds(name: str, c_type: str, engine_class: str) -> dict[str, Kind]:
    return {
        name: Kind(c_type, c_type, f"checked_object<{engine_class}>(@)"),
        f"optional_{name}": Kind(c_type, c_type, f"optional_object<{engine_class}>(@)"),
        f"out_{name}": Kind(f"{c_type}*", f"{c_type}*", f"OutHandle<{engine_class}>(@)"),
        f"inout_{name}": Kind(f"{c_type}*", f"{c_type}*", f"InOutHandle<{engine_class}>(@)"),
        f"{name}_handle": Kind(c_type, c_type),
    }


def integer_conversions(name: str, c_type: str, engine_class: str) -> list[Function]:
    """MPI_Comm_toint and MPI_Comm_fromint, or their kin for another handle."""
    stem = c_type.replace("Datatype", "Type")
    handle = c_type.removeprefix("MPI_").lower()
    return [Function(f"{stem}_toint", [Parameter(handle, f"{name}_handle", [])], {"bare"}, "int",
                     f"return handle_to_integer<{engine_class}>({handle});"),
            Function(f"{stem}_fromint", [Parameter(handle, "int", [])], {"bare"}, c_type,
                     f"return handle_from_integer<{engine_class}>({handle});")]


def parse_parameter(text: str) -> Parameter:
    found = PARAMETER.fullmatch(text)
    if not found:
        raise DescriptionError(f'"{text}" is not of the form "name: kind"')
    return Parameter(found[1], found[2], split_at_commas(found[3] or ""))


def parse_function(found: re.Match[str]) -> Function:
    marks = set(split_at_commas(found[3] or ""))
    if marks - MARKS:
        raise DescriptionError(f"unknown marks {sorted(marks - MARKS)}; the known ones are {sorted(MARKS)}")
    body = textwrap.dedent(found[5])
    observations = {}
    while line := OBSERVATION.match(body):
        observations[line[1]] = line[2]
        body = body[line.end():]
    return Function(name=found[1], parameters=[parse_parameter(text) for text in split_at_commas(found[2])],
                    marks=marks, result=found[4] or "int", body=body, observations=observations)


def collective_forms(blocking: Function) -> list[Function]:
    """A collective's body is the expression that describes it, which each form carries out in its way."""
    request = Parameter("request", "out_request", [])
    info = Parameter("info", "optional_info", [])
    stem, described = blocking.name.removeprefix("MPI_"), blocking.body.strip()
    check = {"check": f"check::takes_part({described});"}

    def form(function: Function, statement: str) -> Function:
        staged = {"device": f"{statement}_staged({described});"} if stem != "Barrier" else {}
        return replace(function, body=f"{statement}({described});",
                       observations=function.observations | check | staged)

    narrow = replace(blocking, marks=blocking.marks | {"narrow"})
    return [
        form(narrow, "run"),
        form(replace(narrow, name=f"MPI_I{stem.lower()}", parameters=[*blocking.parameters, request]),
             "request = start_nonblocking"),
        form(replace(blocking, name=f"MPI_{stem}_init", parameters=[*blocking.parameters, info, request],
                     observations={}), "request = prepare_persistent"),
    ]


def add_entry(api: Api, chapter: Chapter, entry: str) -> None:
    kinds: dict[str, Kind] = {}
    if entry.startswith("include "):
        chapter.includes.append(entry.removeprefix("include "))
    elif found := KIND.fullmatch(" ".join(entry.split())):
        kinds = {found[1]: Kind(found[2], found[3] or found[2], found[4] or "$0")}
    elif found := HANDLE.fullmatch(entry):
        kinds = handle_kinds(*found.groups())
        chapter.functions += integer_conversions(*found.groups())
    elif found := FUNCTION.fullmatch(entry):
        function = parse_function(found)
        chapter.functions += collective_forms(function) if "collective" in function.marks else [function]
    else:
        raise DescriptionError("expected an include, a kind, a handle, or a function with a body")
    if repeated := kinds.keys() & api.kinds.keys():
        raise DescriptionError(f"the kinds {sorted(repeated)} are already declared")
    api.kinds.update(kinds)


def read_api(files: list[Path]) -> Api:
    api = Api()
    for file in files:
        api.chapters.append(Chapter(file.stem))
        for line, entry in entries(file.read_text(encoding="utf-8")):
            try:
                for variant in variants(entry):
                    add_entry(api, api.chapters[-1], variant)
            except DescriptionError as error:
                raise DescriptionError(f"{file}:{line}: {error}") from None
    for function in (function for chapter in api.chapters for function in chapter.functions):
        for parameter in function.parameters:
            if parameter.kind_name not in api.kinds:
                raise DescriptionError(f'{function.name}: unknown kind "{parameter.kind_name}"')
    return api
