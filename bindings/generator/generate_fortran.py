"""Generates mpif.h, the Fortran modules and their entry points from the description of the API."""
from __future__ import annotations

import argparse
import sys
from pathlib import Path

import fortran_modules
import fortran_procedures
from description import DescriptionError, read_api
from generate import write_if_changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--abi", type=Path, required=True, help="the header of types and constants")
    parser.add_argument("--header", type=Path, required=True, help="the mpif.h to write")
    parser.add_argument("--sources", type=Path, required=True, help="the folder for the other files")
    parser.add_argument("chapters", type=Path, nargs="+")
    options = parser.parse_args()

    api = read_api(options.chapters)
    abi = options.abi.read_text(encoding="utf-8")
    write_if_changed(options.header, fortran_modules.include_file(api, abi))
    write_if_changed(options.sources / "types.f90", fortran_modules.types_module())
    write_if_changed(options.sources / "mpi.f90", fortran_modules.module(api, abi, modern=False))
    write_if_changed(options.sources / "mpi_f08.f90", fortran_modules.module(api, abi, modern=True))
    write_if_changed(options.sources / "entry_points.cpp", fortran_procedures.entry_points(api))


if __name__ == "__main__":
    try:
        main()
    except DescriptionError as error:
        sys.exit(str(error))
