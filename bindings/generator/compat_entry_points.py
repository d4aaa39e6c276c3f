"""Writes the entry points of a drop-in library. Each translates its arguments, and calls Tessera's own."""
from __future__ import annotations

import re

from c_bindings import NOTICE, Form, all_forms, declaration
from description import Api, Parameter

HANDLE = re.compile(r"MPI_(Comm|Datatype|Errhandler|File|Group|Info|Message|Op|Request|Session|Win)\b")

# These differ by more than their arguments, or have no counterpart; see by_hand.cpp and split_type.cpp.
BY_HAND = (r"MPIX?_(Abi_get_version|Comm_ishrink|Comm_split_type|Get_library_version|Pcontrol"
           r"|\w+_(to|from)int|T_(event|source)_\w+|T_category_get_\w*events)")

# Calls that can take less than a microsecond. The others are compiled for size and for a quick build.
FAST = (r"MPI_(I?[Ss]end|I?[Rr]ecv|Sendrecv|Iprobe|Start(all)?|(Wait|Test)(all|any)?|Barrier|Bcast|Allreduce"
        r"|Put|Get|Fetch_and_op|Win_flush)")

# The other MPIs still export these names, which MPI-3.0 removed.
FORMER_NAMES = {
    "MPI_Get_address": "MPI_Address",
    "MPI_Comm_create_errhandler": "MPI_Errhandler_create",
    "MPI_Comm_get_errhandler": "MPI_Errhandler_get",
    "MPI_Comm_set_errhandler": "MPI_Errhandler_set",
    "MPI_Type_create_hindexed": "MPI_Type_hindexed",
    "MPI_Type_create_hvector": "MPI_Type_hvector",
    "MPI_Type_create_struct": "MPI_Type_struct",
}

# Which table of facts translates an integer, by "function:parameter".
TABLES = {
    "ranks": r".*:(dest|source|root|rank|target_rank|newrank|rank_source|rank_dest|ranks[12])",
    "tags": r".*:(send|recv)?tag",
    "keys": r".*:(comm_|type_|win_)?keyval",
    "thread_levels": r".*:(required|provided)",
    "comparisons": r".*_compare:result",
    "topologies": r"MPI_Topo_test:status",
    "combiners": r".*:combiner",
    "orders": r".*:order",
    "distributions": r".*:array_of_distribs",
    "distribution_arguments": r".*:array_of_dargs",
    "type_classes": r".*:typeclass",
    "lock_types": r".*:lock_type",
    "seek_origins": r".*:whence",
    "bindings": r".*:bind",
    "scopes": r".*:scope",
    "variable_classes": r".*:var_class",
    "verbosities": r".*:verbosity",
}
FLAGS = {"amode": "access_modes", "assert": "assertions"}
ERROR_CODES = r"(?!MPI_Abort).*:(error|errorcode|errorclass)"

# Output strings whose buffer size the caller does not pass, and the constant that gives it.
TEXT_LIMITS = {
    r".*_get_name:\w+_name": "max_object_name",
    r"MPI_Error_string:string": "max_error_string",
    r"MPI_File_get_view:datarep": "max_datarep_string",
    r"MPI_Get_processor_name:name": "max_processor_name",
    r"MPI_Info_get_nthkey:key": "max_info_key",
    r"MPI_(Open_port|Lookup_name):port_name": "max_port_name",
}

# Where the length of an array is not simply a parameter.
LENGTHS = {
    r".*[Nn]eighbor_alltoallw.*:sendtypes": "neighbors_of(integer_of(comm)).destinations",
    r".*[Nn]eighbor_alltoallw.*:recvtypes": "neighbors_of(integer_of(comm)).sources",
    r".*:sendtypes": "to_native_buffer(sendbuf) == MPI_IN_PLACE ? 0 : peers_of(integer_of(comm))",
    r".*:recvtypes": "peers_of(integer_of(comm))",
    r".*:array_of_info": "is_root(root, integer_of(comm)) ? count : 0",
    r".*:array_of_datatypes": "max_datatypes",
    r".*:array_of_(distribs|dargs)": "ndims",
    r".*:ranks[12]": "n",
    r"MPI_\w+some:.*": "incount",
    r".*": "count",
}

# Results that are left to translate once a call has returned `code`. {N} is the name of parameter N.
AFTERWARDS = {
    r"MPI_(Comm_get_attr|Win_get_attr|Attr_get)":
        "if (code == MPI_SUCCESS && *flag != 0) translate_attribute({1}, attribute_val);",
    r"MPI_Type_get_contents(_c)?":
        "if (code == MPI_SUCCESS) translate_contents(datatype, array_of_integers);",
    r"MPI_(Buffer_detach|\w+_detach_buffer)(_c)?":
        "if (code == MPI_SUCCESS) translate_detached(buffer_addr);",
    r"MPI_(Comm|File|Session|Win)_get_info":
        "if (code == MPI_SUCCESS) remove_long_keys(*info_used);",
    r"MPI_Comm_spawn(_multiple)?":
        "translate_error_codes(array_of_errcodes);",
}

# Those of bindings/c/private_api.hpp that a drop-in library calls.
PRIVATE_FUNCTIONS = [("int", "take_count_of_error_codes", ""),
                     ("int", "stage_request", "MPI_Request*, StagedBuffers"),
                     ("bool", "is_on_device", "const void*"),
                     ("int", "copy_rows", "std::span<const SectionRows>, char*, bool")]


def look_up(table: dict[str, str], key: str) -> str | None:
    return next((value for pattern, value in table.items() if re.fullmatch(pattern, key)), None)


def foreign_type(c_type: str) -> str:
    if c_type.endswith("_function*") or c_type.endswith("_function_c*"):
        return "Callback"
    return re.sub(r"MPI_Status\b", "Status", HANDLE.sub(r"Handle<\g<0>>", c_type))


def integer_codec(key: str, name: str) -> str | None:
    if name in FLAGS:
        return f"Flags<foreign::{FLAGS[name]}>"
    if re.fullmatch(ERROR_CODES, key):
        return "ErrorCode"
    table = next((table for table, pattern in TABLES.items() if re.fullmatch(pattern, key)), None)
    return f"Constant<foreign::{table}>" if table else None


def codec_of(key: str, parameter: Parameter, element: str) -> str | None:
    """The class that translates one element of that type, if any must."""
    if HANDLE.fullmatch(element):
        return f"HandleCodec<{element}>"
    if element == "MPI_Status":
        return "StatusCodec"
    return integer_codec(key, parameter.name) if element == "int" else None


def special_argument(form: Form, parameter: Parameter, c_type: str) -> str | None:
    name, key = parameter.name, f"{form.name}:{parameter.name}"
    if foreign_type(c_type) == "Callback":
        return f"to_native_callback<{c_type.removesuffix('*')}>({name})"
    if c_type.endswith("void*") and name.endswith("buf"):
        return f"to_native_buffer({name})"
    if c_type == "void*" and name == "buffer":
        return f"to_native_attached({name})"
    if name.endswith("weights"):
        return f"to_native_weights({name})"
    if c_type == "MPI_T_pvar_handle":
        return f"to_native_variable({name})"
    if key == "MPI_File_set_view:disp":
        return f"{name} == foreign::displacement_current ? MPI_DISPLACEMENT_CURRENT : {name}"
    if limit := look_up(TEXT_LIMITS, key):
        has_length = any(other.name == "resultlen" for other in form.function.parameters)
        return f"OutText{{{name}, foreign::{limit}, {'resultlen' if has_length else 'nullptr'}}}"
    return None


def argument(form: Form, parameter: Parameter) -> str:
    name, c_type, key = parameter.name, form.c_type(parameter), f"{form.name}:{parameter.name}"
    if special := special_argument(form, parameter, c_type):
        return special
    element = c_type.removeprefix("const ").removesuffix("*").removesuffix("[]")
    codec = codec_of(key, parameter, element)
    if codec is None:
        return name
    if element == c_type:
        return f"{codec}::to_native({name})"
    is_changed = (parameter.kind_name.startswith(("inout_", "request_or_null")) or c_type == "MPI_Request[]"
                  or form.name.endswith(("_free_keyval", "Keyval_free")))
    direction = "in" if c_type.startswith("const ") else "both" if is_changed else "out"
    if c_type.endswith("[]") or name.startswith("array_of_"):
        return f"Many<{codec}, Direction::{direction}>{{{name}, {look_up(LENGTHS, key)}}}"
    return f"One<{codec}, Direction::{direction}>{{{name}}}"


def is_persistent_collective(form: Form) -> bool:
    """Open MPI 4 has these as extensions."""
    return "collective" in form.function.marks and form.name.endswith("_init")


def former_name(form: Form) -> str | None:
    if is_persistent_collective(form):
        return form.name.replace("MPI_", "MPIX_")
    return FORMER_NAMES.get(form.name)


def hidden_name(form: Form) -> str:
    """By this the Fortran side calls the PMPI function, so that the loader has one symbol less to look up."""
    return f"own_P{form.name}"


def is_generated(form: Form) -> bool:
    return not re.fullmatch(BY_HAND, form.name)


def definition(form: Form) -> str:
    parameters = form.function.parameters
    signature = ", ".join(declaration(foreign_type(form.c_type(parameter)), parameter.name)
                          for parameter in parameters)
    call = f"native.{form.name}({', '.join(argument(form, parameter) for parameter in parameters)})"
    if form.function.result != "int" or form.name.startswith("MPIX_Query"):
        body = f"  return {call};\n"
    else:
        body = ""
        if form.name == "MPI_Type_create_struct":
            names = ", ".join(parameter.name for parameter in parameters)
            body += f"  if (has_bound_markers(array_of_types, count)) return create_marked_struct({names});\n"
        body += f"  const int code = {call};\n"
        if afterwards := look_up(AFTERWARDS, form.name):
            body += f"  {afterwards.format(*(parameter.name for parameter in parameters))}\n"
        body += "  return ErrorCode::to_foreign(code);\n"
    text = f"{form.function.result} P{form.name}({signature}) {{\n{body}}}\nTESSERA_WEAK_TWIN({form.name});\n"
    text += (f'[[gnu::visibility("hidden"), gnu::alias("P{form.name}")]] decltype(P{form.name}) '
             f"{hidden_name(form)};\n")
    if former := former_name(form):
        text += "".join(f'[[gnu::weak, gnu::alias("P{form.name}")]] decltype(P{form.name}) {name};\n'
                        for name in (former, f"P{former}"))
    return text


def source(api: Api, fast: bool) -> str:
    chosen = [form for form in all_forms(api)
              if is_generated(form) and bool(re.fullmatch(FAST, form.name)) == fast]
    definitions = "\n".join(("[[gnu::flatten]] " if fast else "") + definition(form) for form in chosen)
    return (f'// {NOTICE}\n#include "bindings/compat/entry_point.hpp"\n\nusing namespace tessera::compat;\n\n'
            f'#pragma GCC visibility push(default)\nextern "C" {{\n\n{definitions}\n}}\n'
            "#pragma GCC visibility pop\n")


def native_table(api: Api) -> str:
    """Tessera's own functions, which have the same names, and so are called through pointers."""
    members = "".join(f"  {form.prototype().replace(form.name + '(', f'(*{form.name})(', 1)};\n"
                      for form in all_forms(api))
    names = "".join(f'    "P{form.name}",\n' for form in all_forms(api))
    for result, name, parameters in PRIVATE_FUNCTIONS:
        members += f"  {result} (*{name})({parameters});\n"
        names += f'    "MPIX_Tessera_{name}",\n'
    return (f"// {NOTICE}\n#pragma once\n#include <tessera/abi.h>\n\n#include <span>\n\n"
            "namespace tessera {\nstruct SectionRows;\nstruct StagedBuffers;\n}\n\n"
            "namespace tessera::compat {\n\n"
            f"struct NativeFunctions {{\n{members}}};\n\n"
            f"inline constexpr const char* native_names[] = {{\n{names}}};\n\n"
            "extern NativeFunctions native;\n\n}\n")
