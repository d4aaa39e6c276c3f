"""Generates mpi.h and the entry points from the description of the API."""
from __future__ import annotations

import argparse
from pathlib import Path

import c_bindings
import command
from description import Api

FOR_NULL = "#include <stddef.h> /* Programs call MPI_Init(NULL, NULL) with no other header. */\n\n"
EXTENSION_HEADER = f"""/* {c_bindings.NOTICE} */
/* Programs for Open MPI look for the MPIX_ names here, and those for MPICH in mpi.h. */
#include "mpi.h"
"""


def generate(api: Api, abi: str, options: argparse.Namespace) -> dict[Path, str]:
    inline_text = "\n".join(file.read_text(encoding="utf-8") for file in options.inline)
    files = {options.header: c_bindings.header(api, FOR_NULL + abi, inline_text),
             options.header.with_name("mpi-ext.h"): EXTENSION_HEADER}
    for chapter in api.chapters:
        files[options.sources / f"{chapter.name}.cpp"] = c_bindings.entry_points(api, chapter)
    files[options.sources / "observers.cpp"] = c_bindings.observers(api)
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inline", type=Path, action="append", default=[], help="inline functions for mpi.h")
    parser.add_argument("--header", type=Path, required=True, help="the mpi.h to write, beside mpi-ext.h")
    command.run(parser, generate)


if __name__ == "__main__":
    main()
