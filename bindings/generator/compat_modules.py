"""What a program takes from another MPI's compiled Fortran modules, besides the MPI procedures.

gfortran calls an entity of a module __MODULE_MOD_NAME.
"""
from __future__ import annotations

from compat_facts import Facts
from fortran_arguments import HANDLES

# The procedures behind the generic MPI_Sizeof, and the bytes that they answer.
OPEN_MPI_SIZES = {"character": 1, "logical": 4, "int8": 1, "int16": 2, "int32": 4, "int64": 8, "real32": 4,
                  "real64": 8, "real128": 16, "complex32": 8, "complex64": 16, "complex128": 32}
MPICH_SIZES = {"ch": 1, "ch1": 1, "l": 4, "l4": 4, "i": 4, "i1": 1, "i2": 2, "i4": 4, "i8": 8, "r": 4,
               "r4": 4, "d": 8, "r8": 8, "cx": 8, "cx8": 8, "cx16": 16}
SIZE_PROCEDURES = {
    "openmpi": {f"{prefix}_sizeof_{kind}_{shape}_": size for kind, size in OPEN_MPI_SIZES.items()
                for shape in ("scalar", *(f"r{rank}" for rank in range(1, 16)))
                for prefix in ("mpi", "pmpi")},
    "mpich": {f"__mpi_sizeofs_MOD_mpi_sizeof_{kind}{shape}": size for kind, size in MPICH_SIZES.items()
              for shape in ("", "v")}
    | {f"__mpi_f08_types_MOD_mpi_sizeof_{'' if kind in ('character', 'logical') else 'x'}{kind}": size
       for kind, size in OPEN_MPI_SIZES.items()},
}

# Those behind == and /= for handles that are derived types. MPICH also compares one with an integer.
COMPARISONS = {
    "openmpi": [(f"__{module}_MOD_ompi_{{}}_op_eq", f"__{module}_MOD_ompi_{{}}_op_ne")
                for module in ("mpi_types", "mpi_f08_types")],
    "mpich": [("__mpi_constants_MOD_{}eq", "__mpi_constants_MOD_{}neq"),
              *((f"__mpi_f08_types_MOD_mpi_{{}}_{left}eq{right}",
                 f"__mpi_f08_types_MOD_mpi_{{}}_{left}neq{right}")
                for left, right in (("", ""), ("f08_", "_f"), ("f_", "_f08")))],
}

# The modules that define those types, in one version or another.
MODULES_OF_TYPES = {"openmpi": ("mpi_types", "mpi_f08_types"), "mpich": ("mpi_constants", "mpi_f08_types")}
# Newer versions of gfortran also leave the tables of c_ptr and c_funptr in a module that uses them.
MODULE_OF_POINTERS = {"openmpi": "mpi_f08_types", "mpich": "mpi_c_interface_types"}

SYNONYMS = {"MPI_LONG_LONG_INT": "MPI_LONG_LONG", "MPI_C_COMPLEX": "MPI_C_FLOAT_COMPLEX",
            "MPI_CXX_COMPLEX": "MPI_CXX_FLOAT_COMPLEX", "MPIX_SHORT_FLOAT": "MPIX_C_FLOAT16"}


def exported(parameters: str, result: str, own_name: str, body: str, symbols: list[str]) -> list[str]:
    """One function under all these symbols."""
    return [f'[[gnu::visibility("hidden")]] {result} {own_name}({parameters}) noexcept {{ {body} }}',
            *(f'[[gnu::alias("{own_name}")]] decltype({own_name}) {symbol};' for symbol in symbols)]


def size_procedures(family: str) -> list[str]:
    sizes = SIZE_PROCEDURES[family]
    lines = []
    for size in sorted(set(sizes.values())):
        lines += exported("void*, int* size, int* ierror", "void", f"size_{size}",
                          f"*size = {size}; report(ierror, MPI_SUCCESS);",
                          [symbol for symbol in sizes if sizes[symbol] == size])
    return lines


def comparisons(family: str) -> list[str]:
    lines = []
    for place, (own_name, operator) in enumerate((("same_handles", "=="), ("other_handles", "!="))):
        symbols = [pair[place].format(kind.removeprefix("MPI_").lower())
                   for pair in COMPARISONS[family] for kind in HANDLES]
        lines += exported("int* left, int* right", "int", own_name, f"return *left {operator} *right;",
                          symbols)
    return lines


def handle_symbols(name: str, family: str) -> list[str]:
    if family == "mpich":
        return [f"__mpi_f08_compile_constants_MOD_{name}"]
    module = "mpi_f08_ext" if name.startswith("mpix_") else "mpi_f08_types"
    return [f"__{module}_MOD_{name}", f"ompi_f08_{name.removesuffix('_t')}"]


def handle_constants(facts: Facts, family: str) -> list[str]:
    """A named constant of a derived type is passed by its address in the module."""
    values = {name: facts.in_fortran.get(name, facts.values[name]) for name in facts.handles}
    values |= {synonym: values[name] for synonym, name in SYNONYMS.items()}
    return [f"extern const int {symbol} = static_cast<int>({value});"
            for name, value in values.items() for symbol in handle_symbols(name.lower(), family)]


def type_hash(name: str) -> int:
    """By this number gfortran tells the dynamic types of polymorphic variables apart."""
    number = 0
    for letter in name:
        number = (number * 65599 + ord(letter)) % 2**32
    return number % 10**8


def type_table(module: str, name: str, integers: int, hashed: int) -> list[str]:
    """The table points to nothing that is exported, which the loader would have to look up."""
    initial, copy, table = (f"__{module}_MOD___{what}_{name}" for what in ("def_init", "copy", "vtab"))
    size = f"{integers} * sizeof(int)"
    return [f"int {initial}[{integers}];",
            *exported("int* from, int* to", "void", f"copy_{name}", f"__builtin_memmove(to, from, {size});",
                      [copy]),
            f"TypeTable {table}{{{hashed}, {size}, nullptr, zeros, copy_{name}, nullptr, nullptr}};"]


def type_tables(facts: Facts, family: str) -> list[str]:
    """What a handle or a status needs in order to be the value of a class(*) variable."""
    integers_of = {kind: 1 for kind in HANDLES} | {"MPI_Status": int(facts.values["MPI_F_STATUS_SIZE"])}
    lines = ["struct TypeTable { int hash; std::size_t bytes; void* parent; int* initial_value; "
             "void (*copy)(int*, int*); void* finalize; void* deallocate; };",
             f"static int zeros[{integers_of['MPI_Status']}];"]
    for module in MODULES_OF_TYPES[family]:
        for kind, integers in integers_of.items():
            name = f"{module}_{kind.capitalize()}"
            lines += type_table(module, name, integers, type_hash(name))
    for kind in ("C_ptr", "C_funptr"):
        lines += type_table(MODULE_OF_POINTERS[family], f"__iso_c_binding_{kind}", integers=2, hashed=0)
    return lines


def definitions(facts: Facts, family: str) -> list[str]:
    return [*size_procedures(family), *comparisons(family), *handle_constants(facts, family),
            *type_tables(facts, family)]
