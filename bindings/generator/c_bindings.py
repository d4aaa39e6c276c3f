"""Writes mpi.h, mpi-ext.h and the C entry points."""
from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

import observation
from description import Api, Chapter, DescriptionError, Function, Kind, Parameter

NOTICE = "Generated from Tessera's description of the API. Do not edit."

ANYTIME = ", Call::anytime, __builtin_return_address(0)"
WITH_BUFFERS = ", Call::with_buffers"

# The objects that have error handlers.
HANDLER_OWNERS = {"MPI_Comm", "MPI_Session", "MPI_File", "MPI_Win"}

# The kinds of parameter that name operations under way, and so their workers.
PENDING_KINDS = {"request_or_null", "optional_request", "inout_request", "requests", "const_requests",
                 "inout_message"}


@dataclass
class Form:
    """One form of a function: with int counts, or with large ones."""
    function: Function
    kinds: dict[str, Kind]
    large: bool

    @property
    def name(self) -> str:
        return self.function.name + ("_c" if self.large else "")

    def c_type(self, parameter: Parameter) -> str:
        kind = self.kinds[parameter.kind_name]
        return kind.large_c_type if self.large else kind.c_type

    def prototype(self, name_prefix: str = "", parameter_prefix: str = "") -> str:
        declarations = [declaration(self.c_type(parameter), parameter_prefix + parameter.name)
                        for parameter in self.function.parameters]
        if "variadic" in self.function.marks:
            declarations.append("...")
        return f"{self.function.result} {name_prefix}{self.name}({', '.join(declarations) or 'void'})"

    def conversion(self, parameter: Parameter) -> str:
        values = [f"raw_{parameter.name}", *parameter.arguments]
        expression = self.kinds[parameter.kind_name].conversion
        try:
            expression = re.sub(r"\$(\d)", lambda found: values[int(found[1])], expression)
        except IndexError:
            raise DescriptionError(f"{self.name}: {parameter.kind_name} needs more arguments") from None
        return expression.replace("@", f'"{parameter.name}", {values[0]}')

    def conversions(self) -> list[str]:
        """One declaration per parameter, each after those that it uses."""
        waiting = {parameter.name: self.conversion(parameter) for parameter in self.function.parameters}
        lines = []
        while waiting:
            ready = (name for name in waiting if not (names_in(waiting[name]) - {name}) & waiting.keys())
            name = next(ready, None)
            if name is None:
                raise DescriptionError(f"{self.name}: the parameters {sorted(waiting)} depend on each other")
            lines.append(f"[[maybe_unused]] auto&& {name} = {waiting.pop(name)};")
        return lines

    def handler_owner(self) -> str:
        if "no_file_yet" in self.function.marks:
            return ", MPI_FILE_NULL"
        for parameter in self.function.parameters:
            c_type = self.c_type(parameter)
            if c_type in HANDLER_OWNERS or c_type == "MPI_Errhandler":
                return f", raw_{parameter.name}"
            if c_type.removesuffix("*") in HANDLER_OWNERS and parameter.kind_name.startswith("inout_"):
                null = c_type.removesuffix("*").upper() + "_NULL"
                return f", raw_{parameter.name} != nullptr ? *raw_{parameter.name} : {null}"
        return ""

    def locks(self) -> str:
        """The expression for the locks that the call holds."""
        marks, parameters = self.function.marks, self.function.parameters
        if "narrow" not in marks:
            return "no_lock" if "unlocked" in marks else "all_locks"
        if "collective" in marks:
            return "locks_for(raw_comm)"
        raw = [f"raw_{parameter.name}" for parameter in parameters]
        needs = []
        for place, parameter in enumerate(parameters):
            if parameter.kind_name in ("destination", "source"):
                needs.append(f"raw_comm, {raw[place]}, {raw[place + 1]}")
            elif parameter.kind_name in PENDING_KINDS:
                needs.append(", ".join([raw[place], *(f"raw_{count}" for count in parameter.arguments)]))
        return " | ".join(f"locks_for({arguments})" for arguments in needs)

    def observer(self) -> str:
        """The prototype of the function that describes and checks the call, and places its buffers."""
        parameters = self.prototype("", "raw_").partition("(")[2].removesuffix(")")
        return f"bool observe_{self.name}(unsigned mode, {parameters})"

    def preparations(self) -> list[str]:
        return [f"[[maybe_unused]] constexpr bool large = {str(self.large).lower()};", *self.conversions()]

    def opening(self) -> str:
        if not observation.statements(self.function):
            return "call.require_instance();"
        arguments = "".join(f", raw_{parameter.name}" for parameter in self.function.parameters)
        observer = f"[=, mode = call.mode()] {{ return observe_{self.name}(mode{arguments}); }}"
        return "\n".join(["if (call.is_unusual()) [[unlikely]] {", "  call.require_instance();",
                          f"  if (out_of_line({observer})) return MPI_SUCCESS;", "}"])

    def definition(self) -> str:
        function = self.function
        makers = [f"note_maker(*raw_{parameter.name}, __builtin_return_address(0));"
                  for parameter in function.parameters if parameter.kind_name == "out_communicator"]
        body = "\n".join([*self.preparations(), function.body, *makers])
        anytime = "anytime" in function.marks
        if "tool" in function.marks:
            checked = body if anytime else f"tool::require_initialized();\n{body}"
            body = f"return call_for_tool([&] {{\n{textwrap.indent(checked, '  ')}\n}});"
        elif "bare" not in function.marks:
            together = "together" in function.marks
            more = ANYTIME if anytime else WITH_BUFFERS if observation.takes_buffers(function) else ""
            body = "\n".join([
                f'Call call{{"{self.name}", {self.locks()}{more}}};',
                *([f"const CollectiveFileGuard guard{{raw_{function.parameters[0].name}}};"]
                  if together else []),
                "try {",
                textwrap.indent(body if anytime else f"{self.opening()}\n{body}", "  "),
                "  return MPI_SUCCESS;",
                "} catch (...) {",
                *(["  guard.fail_on_all_ranks();"] if together else []),
                f'  return raise_caught("{self.name}"{self.handler_owner()});',
                "}"])
        return (f"{self.prototype('P', 'raw_')} {{\n{textwrap.indent(body, '  ')}\n}}\n"
                f'[[gnu::weak, gnu::alias("P{self.name}")]] {self.prototype()};\n')


def declaration(c_type: str, name: str) -> str:
    element, bracket, rest = c_type.partition("[")
    return f"{element} {name}{bracket}{rest}"


def names_in(expression: str) -> set[str]:
    """The variables that an expression uses: not its strings, members or called functions."""
    return set(re.findall(r"(?<![\w.:>])[a-z_]\w*\b(?![(<:])", re.sub(r'"[^"]*"', "", expression)))


def forms(api: Api, chapter: Chapter) -> list[Form]:
    return [Form(function, api.kinds, large) for function in chapter.functions
            for large in (False, True) if not large or "large" in function.marks]


def all_forms(api: Api) -> list[Form]:
    return [form for chapter in api.chapters for form in forms(api, chapter)]


def header(api: Api, definitions: str, inline_functions: str) -> str:
    declared = [f"{form.prototype()};" for form in all_forms(api)]
    by_name = sorted(declared, key=lambda prototype: prototype.split()[1])
    twins = [prototype.replace(" MPI", " PMPI", 1) for prototype in by_name]
    prototypes = "\n".join([*by_name, "", *twins])
    return (f"/* {NOTICE} */\n#ifndef TESSERA_MPI_H\n#define TESSERA_MPI_H\n\n{definitions}\n"
            f'#ifdef __cplusplus\nextern "C" {{\n#endif\n\n{prototypes}\n\n{inline_functions}\n'
            "#ifdef __cplusplus\n}\n#endif\n\n#endif\n")


def preamble(includes: list[str]) -> str:
    """Leaves mpi.h out, so that a change to one chapter recompiles no other."""
    common = ['"bindings/arguments/arguments.hpp"', '"bindings/c/call.hpp"', '"bindings/arguments/locks.hpp"',
              '"bindings/c/communicator_adapters.hpp"']
    lines = "".join(f"#include {file}\n" for file in dict.fromkeys([*common, *includes]))
    return f"// {NOTICE}\n{lines}\nusing namespace tessera;\n\n"


def observed_forms(api: Api, chapter: Chapter) -> list[Form]:
    return [form for form in forms(api, chapter) if observation.statements(form.function)]


def entry_points(api: Api, chapter: Chapter) -> str:
    observers = "".join(f"[[gnu::cold]] {form.observer()};\n" for form in observed_forms(api, chapter))
    definitions = "\n".join(form.definition() for form in forms(api, chapter))
    return (f"{preamble(chapter.includes)}{observers}\n#pragma GCC visibility push(default)\n"
            f'extern "C" {{\n\n{definitions}\n}}\n#pragma GCC visibility pop\n')


def observers(api: Api) -> str:
    """They convert the arguments for themselves, so an entry point spends just one test on them."""
    includes = [file for chapter in api.chapters if observed_forms(api, chapter) for file in chapter.includes]
    text = preamble(['"bindings/c/observation.hpp"', *includes])
    for form in (form for chapter in api.chapters for form in observed_forms(api, chapter)):
        body = "\n".join([*form.preparations(), *observation.statements(form.function)])
        text += f"{form.observer()} {{\n{textwrap.indent(body, '  ')}\n}}\n\n"
    return text
