"""How each parameter of a C function is declared in Fortran, and how its value gets from there to C."""
from __future__ import annotations

import re
from dataclasses import dataclass, replace

from c_bindings import Form
from description import DescriptionError, Parameter

HANDLES = ["MPI_Comm", "MPI_Datatype", "MPI_Errhandler", "MPI_File", "MPI_Group", "MPI_Info", "MPI_Message",
           "MPI_Op", "MPI_Request", "MPI_Session", "MPI_Win"]
INTEGERS = {"int": "integer", "MPI_Aint": "integer(MPI_ADDRESS_KIND)", "MPI_Count": "integer(MPI_COUNT_KIND)",
            "MPI_Offset": "integer(MPI_OFFSET_KIND)"}
LOGICALS = {"flag", "high", "commute", "reorder", "periods", "remain_dims", "weighted", "is_set",
            "is_supported", "logical_true", "logical_false"}
# Their flag is a set of bits.
AGREEMENTS = {"MPIX_Comm_agree", "MPIX_Comm_iagree"}
# Results that are also read, or that a call may leave as they were.
UPDATED = {"position", "buflen", "pset_len", "valuelen", "dims", "attribute_val", "value", "pset_name"}
# The standard's names, which keyword arguments use.
NAMES = {"indx": "index", "failed_group": "failedgrp",
         ("MPI_Comm_create_keyval", "copy_fn"): "comm_copy_attr_fn",
         ("MPI_Comm_create_keyval", "delete_fn"): "comm_delete_attr_fn",
         ("MPI_Status_get_error", "error"): "err", ("MPI_Status_set_error", "error"): "err"}
# Their attributes are default integers.
NARROW_ATTRIBUTES = {"MPI_Keyval_create", "MPI_Attr_put", "MPI_Attr_get"}
# Buffers of which only the address matters.
ONLY_ADDRESS = re.compile(r"MPI_(Get_address|Address|F_sync_reg|Free_mem|Win_detach|Fetch_and_op"
                          r"|Compare_and_swap|File_\w+_end)$")
# Calls without a request after which MPI still uses the buffer.
KEEPS_BUFFER = re.compile(r"MPI_(Put|Get|Accumulate|Get_accumulate|Win_create|Win_attach|\w*Buffer_attach"
                          r"|\w+_attach_buffer|File_\w+_begin)$")


@dataclass(frozen=True)
class Argument:
    name: str
    fortran_type: str  # "choice" for a buffer of any type.
    c_type: str  # Of the pointer that Fortran passes.
    value: str  # What the C function gets.
    intent: str = ""
    shape: str = ""
    is_target: bool = False  # Else the compiler assumes that only this call touches it.
    preparation: str = ""
    may_be_sentinel: bool = False  # Such as MPI_IN_PLACE or MPI_STATUS_IGNORE.

    @property
    def is_string(self) -> bool:
        return self.fortran_type.startswith("character")


@dataclass
class Signature:
    """A function as mpi_f08 (`modern`), or else as mpif.h and the mpi module, have it."""
    form: Form
    modern: bool
    family: str = ""  # That of a drop-in library, whose MPI has compiled the interface.

    @property
    def name(self) -> str:
        return self.form.function.name

    @property
    def makes_request(self) -> bool:
        return any(parameter.kind_name == "out_request" for parameter in self.form.function.parameters)

    @property
    def keeps_buffers(self) -> bool:
        return self.makes_request or bool(KEEPS_BUFFER.match(self.name) or ONLY_ADDRESS.match(self.name))

    @property
    def takes_sections(self) -> bool:
        """Open MPI's mpi_f08 passes a buffer's address, as mpif.h does."""
        return self.modern and self.family != "openmpi"

    @property
    def has_standard_descriptors(self) -> bool:
        """They come with BIND(C). Without it, gfortran passes a(:)%x as a copy that ends with the call."""
        return self.modern and self.keeps_buffers and not self.family

    @property
    def has_own_sentinels(self) -> bool:
        """MPICH's mpi_f08 does not share the variables of mpif.h."""
        return self.modern and self.family == "mpich"

    def names(self) -> list[str]:
        return [self.name_of(parameter) for parameter in self.form.function.parameters]

    def name_of(self, parameter: Parameter) -> str:
        return NAMES.get((self.name, parameter.name), NAMES.get(parameter.name, parameter.name))

    def arguments(self) -> list[Argument]:
        """Those without a Fortran type exist only in C."""
        arguments = [self.argument(parameter) for parameter in self.form.function.parameters]
        for place, argument in enumerate(arguments):
            if self.takes_sections and argument.fortran_type == "choice":
                self.accept_sections(arguments, place)
        return arguments

    def accept_sections(self, arguments: list[Argument], place: int) -> None:
        buffer = replace(arguments[place], may_be_sentinel=False)
        section = f"{buffer.name}_section"
        layout = f"{'layout_of' if self.has_standard_descriptors else 'layout_of_native'}({buffer.name})"
        if self.has_own_sentinels:
            layout = f"respelled({layout})"
        if ONLY_ADDRESS.match(self.name):
            arguments[place] = replace(buffer, value=f"c_buffer({layout}.base)")
            return
        kind = self.form.function.parameters[place].kind_name
        may_copy = (self.makes_request or not self.keeps_buffers) and "partitions" not in kind
        copying = "never" if not may_copy else "in" if buffer.intent == "in" else "in_and_out"
        initializers = [layout, f"Copying::{copying}"]
        has_own_type = kind in ("send_buffer", "receive_buffer", "operands") or "bcast" in self.name.lower()
        if has_own_type and self.name != "MPI_Reduce_local":
            count, datatype = arguments[place + 1:place + 3]
            initializers += [count.value, datatype.value]
            width = count.c_type.removesuffix("*")
            arguments[place + 1] = replace(count, value=f"static_cast<{width}>({section}.count())")
            arguments[place + 2] = replace(datatype, value=f"{section}.datatype()")
        arguments[place] = replace(buffer, value=f"{section}.address()",
                                   preparation=f"Section {section}{{{', '.join(initializers)}}};")

    def argument(self, parameter: Parameter) -> Argument:
        name, c_type = self.name_of(parameter), self.form.c_type(parameter)
        element = re.sub(r"const |[*\[].*", "", c_type)
        is_array = "[" in c_type or parameter.kind_name.endswith("weights")
        if c_type.startswith("const ") or c_type == element:
            intent = "in"
        elif name in UPDATED or self.name.endswith(("free_keyval", "Keyval_free")):
            intent = "inout"
        else:
            intent = "out" if parameter.kind_name.startswith(("out_", "unchecked_out_")) else "inout"

        if name in ("argc", "argv") and self.name != "MPI_Comm_spawn":
            return Argument(name, "", "", "0" if c_type == "int" else "nullptr")
        if name == "info" and self.modern and self.family == "openmpi" and "partitions" in self.names():
            return Argument(name, "", "", "MPI_INFO_NULL")  # Open MPI 5's interfaces leave it out.
        if name == "flag" and self.name in AGREEMENTS:
            return Argument(name, "integer", "int*", name, "inout", is_target=self.makes_request)
        if name == "newcomm" and self.name == "MPIX_Comm_ishrink":
            return replace(self.handle(parameter, element, is_array, intent), value=name, is_target=True)
        if "_function" in element:
            return self.callback(name, element)
        if element == "MPI_Status":
            return self.status(parameter, intent)
        if element == "char":
            return self.string(name, c_type, intent)
        if element == "void" and name not in LOGICALS:
            return self.pointer(name, intent)
        if element in HANDLES:
            return self.handle(parameter, element, is_array, intent)
        if element not in INTEGERS and name not in LOGICALS:
            raise DescriptionError(f"{self.name}: Fortran has no rule for {c_type} {name}")
        number = Argument(name, "logical" if name in LOGICALS else INTEGERS[element], f"{element}*",
                          name if is_array or "*" in c_type else f"*{name}", intent,
                          "(*)" if is_array else "")
        return self.special_number(number, parameter.kind_name)

    def special_number(self, number: Argument, kind: str) -> Argument:
        name = number.name
        if kind == "rank_triplets":
            return replace(number, value=f"reinterpret_cast<int(*)[3]>({name})", intent="in", shape="(3, *)")
        if kind.endswith("weights") or kind == "error_codes":
            return replace(number, value=f"c_integers({name})", intent="in" if kind == "weights" else "",
                           may_be_sentinel=True)
        if name == "index" and self.name.endswith("any"):
            return replace(number, value="OutIndex{index}")
        if name == "array_of_indices":
            return replace(number, value=f"OutIndices({name}, outcount)")
        if name in ("buflen", "pset_len"):
            return replace(number, value=f"StringRoom{{{name}}}")
        if name == "valuelen" and number.intent == "in":
            return replace(number, value="OutString::limit(*valuelen)")
        return replace(number, intent="inout") if number.shape and number.intent == "out" else number

    def handle(self, parameter: Parameter, handle: str, is_array: bool, intent: str) -> Argument:
        name = self.name_of(parameter)
        if is_array:
            value = f"HandleArray<{handle}>({name}, {self.length(parameter)}, Intent::{intent})"
        elif intent == "in":
            value = f"from_integer<{handle}>(*{name})"
        else:
            value = f"HandleVariable<{handle}>({name}, Intent::{intent})"
        if self.name == "MPI_Cancel":
            intent = "in"
        return Argument(name, f"type({handle})" if self.modern else "integer", "int*", value, intent,
                        "(*)" if is_array else "")

    def length(self, parameter: Parameter) -> str:
        if parameter.arguments:
            return f"*{parameter.arguments[0]}"
        if parameter.name == "array_of_info":
            return "is_root(*root, *comm) ? *count : 0"
        if "eighbor" in self.name:
            return f"neighbors_of(*comm).{'destinations' if parameter.name == 'sendtypes' else 'sources'}"
        if parameter.name == "recvtypes":
            return "peers_of(*comm)"
        sendbuf = "sendbuf_section.address()" if self.takes_sections else "c_buffer(sendbuf)"
        return f"{sendbuf} == MPI_IN_PLACE ? 0 : peers_of(*comm)"

    def status(self, parameter: Parameter, intent: str) -> Argument:
        name, is_array = parameter.name, parameter.name.startswith("array_of")
        status = Argument(name, "type(MPI_Status)", "MPI_Status*", f"c_status({name})",
                          "" if intent == "out" else intent, "(*)" if is_array else "", may_be_sentinel=True)
        if name == "f08_status" or self.modern and name != "f_status":
            return status
        return replace(status, fortran_type="integer", shape=f"(MPI_STATUS_SIZE{', *' if is_array else ''})")

    def string(self, name: str, c_type: str, intent: str) -> Argument:
        text = f"{name}, {name}_length"
        string = Argument(name, "character(*)", "char*", f"InString({text})", "in")
        commands = "is_root(*root, *comm) ? *count : 0"
        lists = {"argv": ("(*)", f"StringLists({text}, is_root(*root, *comm) ? 1 : 0).first()"),
                 "array_of_argv": ("(count, *)", f"StringLists({text}, {commands}).all()"),
                 "array_of_commands": ("(*)", f"StringList({text}, {commands}).get()")}
        if name in lists:
            return replace(string, shape=lists[name][0], value=lists[name][1], may_be_sentinel=True)
        if c_type == "char*":
            return replace(string, value=f"OutString({text})", intent=intent)
        if self.name.endswith(("_set_name", "_error_string")):
            return replace(string, value=f"InString({text}, InString::keep_leading_blanks)")
        return string

    def pointer(self, name: str, intent: str) -> Argument:
        integer = "int" if self.name in NARROW_ATTRIBUTES else "MPI_Aint"
        number = Argument(name, INTEGERS[integer], f"{integer}*", name, "in")
        if name == "attribute_val":
            key = self.names()[1]
            if "_get" in self.name:
                return replace(number, value=f"OutAttribute<{integer}>({name}, *{key})", intent="inout")
            return replace(number, value=f"store_attribute(*{key}, *{name})")
        if name == "extra_state":
            functions = ", ".join(other for other in self.names() if other.endswith("_fn"))
            if self.name == "MPI_Grequest_start":
                return replace(number, value=f"request_state({functions}, {name})", intent="", is_target=True)
            maker = "representation_state" if "datarep" in self.name else "key_state"
            return replace(number, value=f"{maker}({functions}, *{name})")
        if name == "baseptr":
            address = "type(c_ptr)" if self.modern else number.fortran_type
            return replace(number, fortran_type=address, intent="out")
        if name == "buffer_addr":
            if self.modern:
                known = ", *sentinels.other_spelling" if self.has_own_sentinels else ""
                return Argument(name, "type(c_ptr)", "void**", f"DetachedBuffer{{{name}{known}}}", "out")
            return Argument(name, "choice", "void*", "DetachedBuffer::unreported(buffer_addr)")
        return Argument(name, "choice", "void*", f"c_buffer({name})", "in" if intent == "in" else "",
                        is_target=self.keeps_buffers, may_be_sentinel=True)

    def callback(self, name: str, c_type: str) -> Argument:
        owner, role = c_type.removeprefix("MPI_").split("_")[:2]
        handle = "MPI_Datatype" if owner == "Type" else f"MPI_{owner}"
        count = "MPI_Count" if self.form.large else "int"
        integer = "int" if self.name in NARROW_ATTRIBUTES else "MPI_Aint"
        conversion = f"&convert<{count}, &RepresentationState::{name.split('_')[0]}>"
        values = {"function": f"c_user_function<{count}>({name})",
                  "errhandler": f"c_error_function<{handle}>({name})",
                  "copy": f"copy_attribute<{handle}, {integer}>",
                  "delete": f"delete_attribute<{handle}, {integer}>",
                  "query": "query_request", "free": "free_request", "cancel": "cancel_request",
                  "extent": "extent_in_file",
                  "conversion": f"converts({name}) ? {conversion} : nullptr"}
        declared = f"procedure({c_type})" if self.modern else "external"
        return Argument(name, declared, "Procedure", values[role])
