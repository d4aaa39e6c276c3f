"""What a call tells the hooks and --check, and does for buffers on a device. Mostly its kinds decide that."""
from __future__ import annotations

import textwrap

from description import Function, Parameter

PEERS = {"destination": "SENDS", "source": "RECEIVES", "target": "ONE_SIDED"}
BUFFERS = {"send_buffer": "reads", "receive_buffer": "writes", "operands": "reads"}
PLACED = {*BUFFERS, "send_partitions", "receive_partitions"}
# The parameters that may have mpi_assert_memory_alloc_kinds, and where that is kept.
ASSERTERS = {"communicator": "{}", "intracommunicator": "{}", "window": "{}.communicator()",
             "file": "{}.communicator()"}
# The handles that must be freed before MPI_Finalize.
NOUNS = {"communicator": "communicator", "group": "group", "datatype": "datatype", "op": "operator",
         "window": "window", "file": "file", "request": "request"}


def peer_after(function: Function, place: int) -> Parameter | None:
    return next((later for later in function.parameters[place:] if later.kind_name in PEERS), None)


def description(function: Function) -> list[str]:
    """Empty for a call that neither moves data nor probes."""
    parameters = function.parameters
    kinds = [parameter.kind_name for parameter in parameters]
    moves_data = "bytes" in function.observations
    communicates = moves_data or "source" in kinds or "collective" in function.marks
    if function.name.endswith("_init") or not communicates:
        return []
    flags = [flag for kind, flag in PEERS.items() if kind in kinds]
    if "collective" in function.marks:
        flags += ["COLLECTIVE", *(["ROOTED"] if "root" in kinds else [])]
    arguments = [" | ".join(f"TESSERA_CALL_{flag}" for flag in flags) or "0",
                 function.observations.get("bytes", "0")]
    peer = peer_after(function, 0)
    if peer and peer.kind_name == "target":
        arguments += ["&win.communicator()", peer.name]
    elif peer:
        arguments += ["&comm", peer.name, parameters[parameters.index(peer) + 1].name]
    elif "collective" in function.marks:
        arguments.append("&comm")
    return [f"describe_call({', '.join(arguments)});"]


def check_of_parameter(function: Function, place: int) -> str | None:
    parameter = function.parameters[place]
    kind, name = parameter.kind_name, parameter.name
    if kind in BUFFERS:
        peer = peer_after(function, place)
        is_message = any(other.kind_name in ("source", "inout_message") for other in function.parameters)
        verb = "receives" if kind == "receive_buffer" and is_message else BUFFERS[kind]
        condition = f"if ({peer.name} != MPI_PROC_NULL) " if peer else ""
        return f"{condition}check::{verb}({name});"
    if kind in ("request_or_null", "requests"):
        return None if function.name == "MPI_Startall" else f"check::may_complete({name});"
    if kind in ("optional_request", "const_requests") and function.name.startswith("MPI_Request_get_status"):
        return f"check::inspects({name if parameter.arguments else f'raw_{name}'});"
    direction, _, handle = kind.removeprefix("unchecked_").partition("_")
    if handle in NOUNS and direction == "out":
        return f'check::makes(raw_{name}, "{NOUNS[handle]}");'
    if handle in NOUNS and direction == "inout":
        return f"check::may_free(raw_{name});"
    return None


def checks(function: Function) -> list[str]:
    found = [check_of_parameter(function, place) for place in range(len(function.parameters))]
    lines = [line for line in (*found, function.observations.get("check")) if line]
    if "checked" in function.observations:
        body = function.observations["checked"]
        lines += ["if (check::is_thorough()) {", f"  {body}", "  return true;", "}"]
    return lines


def buffers_of(function: Function) -> list[str]:
    return [parameter.name for parameter in function.parameters if parameter.kind_name in PLACED]


def takes_buffers(function: Function) -> bool:
    return bool(buffers_of(function)) or "device" in function.observations


def placing(function: Function) -> list[str]:
    conditions = ["(mode & CallMode::devices) != 0"]
    conditions += [ASSERTERS[parameter.kind_name].format(parameter.name) + ".may_have_device_buffers"
                   for parameter in function.parameters if parameter.kind_name in ASSERTERS]
    return [f"const bool may_be_on_device = {' && '.join(conditions)};",
            "[[maybe_unused]] Placements placements{may_be_on_device};",
            *(f"{name} = placements.of({name});" for name in buffers_of(function))]


def block(condition: str, lines: list[str]) -> list[str]:
    return [f"if ({condition}) {{", textwrap.indent("\n".join(lines), "  "), "}"] if lines else []


def statements(function: Function) -> list[str]:
    """The body of a function that returns whether it has carried out the call. Empty if none is needed."""
    if function.marks & {"bare", "tool", "anytime"}:
        return []
    lines = placing(function) if takes_buffers(function) else []
    lines += block("(mode & CallMode::observed) != 0", description(function))
    lines += block("(mode & CallMode::checked) != 0", checks(function))
    if "device" in function.observations:
        lines += block("may_be_on_device", [function.observations["device"], "return true;"])
    elif takes_buffers(function):
        lines += block("placements.any_on_device()", [function.body.rstrip(), "return true;"])
    return [*lines, "return false;"] if lines else []
