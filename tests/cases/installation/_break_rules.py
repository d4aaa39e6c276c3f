"""Writes the calls that break the rules of arguments in the man pages, for _break_rules.c.

Usage: break_rules.py FOLDER_OF_PAGES

A rule is a sentence that ends with an error class in parentheses. Each call has one bad argument, and expects
that class. packaging/man/README.md lists the words by which a rule is known.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Valid arguments: by "type name", then by name, then by type. Other pointers get zeroed memory.
GOOD = {
    "MPI_Comm": "grid", "MPI_Datatype": "MPI_INT", "MPI_Errhandler": "MPI_ERRORS_RETURN", "MPI_File": "file",
    "MPI_Group": "group", "MPI_Info": "info", "MPI_Op": "MPI_SUM", "MPI_Request": "request",
    "MPI_Session": "session", "MPI_Win": "window", "const char*": '"text"', "const int[]": "ones",
    "const MPI_Count[]": "large_ones", "const MPI_Datatype[]": "types", "MPI_Message": "MPI_MESSAGE_NO_PROC",
    "MPI_T_enum": "enumeration", "MPI_T_cvar_handle": "control", "MPI_T_pvar_session": "tool_session",
    "MPI_T_pvar_handle": "counter", "MPI_T_event_registration": "registration",
    "MPI_T_event_instance": "event", "MPI_T_cb_safety": "MPI_T_CB_REQUIRE_NONE",
    "MPI_Comm intercomm": "inter", "const char* datarep": '"external32"',
    "const char[] datarep": '"external32"', "int comm_keyval": "comm_key", "int keyval": "comm_key",
    "int type_keyval": "type_key", "int win_keyval": "window_key", "order": "MPI_ORDER_C",
    "int amode": "MPI_MODE_RDONLY", "whence": "MPI_SEEK_SET", "lock_type": "MPI_LOCK_SHARED",
    "required": "MPI_THREAD_SINGLE", "typeclass": "MPI_TYPECLASS_INTEGER",
    "split_type": "MPI_COMM_TYPE_SHARED",
}
# Integers that must be 0 in a communicator of one rank. The others are 1.
ZERO = re.compile(r"\w*(rank|root|dest|source|leader|index|indx|assert|direction)")
NEED_INTERCOMMUNICATOR = {"MPI_Comm_remote_size", "MPI_Comm_remote_group"}
# Rules that cannot be broken here: MPI has been started, and rank 0 gets no result from an exclusive scan.
OUT_OF_REACH = re.compile(r"MPI_Init_thread required|MPI_(Ie|E)xscan\w* recvbuf")


def element_of(c_type: str) -> str:
    return re.sub(r"^const |\*$|\[\]$", "", c_type)


def good_value(function: str, c_type: str, name: str) -> str:
    if function in NEED_INTERCOMMUNICATOR and c_type == "MPI_Comm":
        return "inter"
    if name.endswith("displs"):
        return "fresh_memory()"
    for key in (f"{c_type} {name}", name, c_type):
        if key in GOOD:
            return GOOD[key]
    if "_function" in c_type:
        return f"({c_type.removesuffix('*')}*)never_called"
    if (element := element_of(c_type)) in GOOD:
        # A copy, since a call that fails may still overwrite its result.
        return f"({element}[]){{{GOOD[element]}}}"
    if c_type.endswith(("*", "]")):
        return "fresh_memory()"
    return "0" if ZERO.fullmatch(name) else "1"


def bad_values(rule: str, c_type: str) -> Iterator[str]:
    element = element_of(c_type)

    def given(value: str) -> str:
        return value if element == c_type else f"({element}[]){{{value}}}"

    if "not be NULL" in rule:
        yield "NULL"
    if "not be negative" in rule:
        yield given("-7")
    if "be positive" in rule:
        yield given("0")
    if "valid" in rule or "be a rank" in rule:
        yield given("99999" if element in ("int", "MPI_T_cb_safety") else f"({element})0")
    if "committed" in rule or "predefined" in rule:
        yield given("uncommitted")
    if "intracommunicator" in rule:
        yield "inter"
    if "intercommunicator" in rule:
        yield "grid"


def section(page: str, title: str) -> str:
    """Without the escapes of roff."""
    found = re.search(rf"^\.SH\n{title}\n(.*?)^\.SH", page, re.MULTILINE | re.DOTALL)
    return re.sub(r"\\f[BR]|\\&", "", found[1]) if found else ""


def prototypes(page: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each function's name, and the types and names of its parameters."""
    for name, parameters in re.findall(r"^int (MPIX?_\w+)\((.*?)\);", section(page, "SYNOPSIS"), re.M | re.S):
        declared = re.findall(r"\s*([^,]+) (\w+)((?:\[\d*\])*)(?:,|$)", parameters)
        yield name, [(element + brackets, name) for element, name, brackets in declared]


def rules(page: str, function: str, argument: str) -> Iterator[tuple[str, str]]:
    """Each rule's words, and its class."""
    for paragraph in section(page, "ARGUMENTS").split(".TP\n")[1:]:
        name, *lines = paragraph.splitlines()
        for line in lines if name == argument else []:
            only_for = re.match(r"For (MPI[^:]*):", line)
            if not only_for or {function, function.removesuffix("_c")} & set(re.findall(r"\w+", only_for[1])):
                yield from re.findall(r"([^.()]*) \((MPI_(?:T_)?ERR_\w+)\)", line)


def calls(page: str) -> Iterator[str]:
    for function, parameters in prototypes(page):
        good = [good_value(function, *parameter) for parameter in parameters]
        for place, (c_type, name) in enumerate(parameters):
            if OUT_OF_REACH.fullmatch(f"{function} {name}"):
                continue
            for rule, error_class in rules(page, function, name):
                for bad in bad_values(rule, c_type):
                    arguments = ", ".join([*good[:place], bad, *good[place + 1:]])
                    yield f"EXPECT({error_class}, {function}({arguments}));"


def main() -> None:
    print('#include "_break_rules.h"\n\nvoid break_rules(void) {')
    for file in sorted(Path(sys.argv[1]).iterdir()):
        if not file.is_symlink():
            for call in calls(file.read_text(encoding="utf-8")):
                print(f"  {call}")
    print("}")


if __name__ == "__main__":
    main()
