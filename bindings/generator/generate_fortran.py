"""Generates mpif.h, the Fortran modules and their entry points from the description of the API."""
from __future__ import annotations

import argparse
from pathlib import Path

import command
import fortran_entry_points
import fortran_modules
from description import Api


def generate(api: Api, abi: str, options: argparse.Namespace) -> dict[Path, str]:
    return {options.header: fortran_modules.include_file(api, abi, checks_arguments=False),
            options.header.with_name("mpif-ext.h"): fortran_modules.extension_include_file(),
            options.checking_header: fortran_modules.include_file(api, abi, checks_arguments=True),
            options.sources / "types.f90": fortran_modules.types_module(),
            options.sources / "mpi.f90": fortran_modules.module(api, abi, modern=False),
            options.sources / "mpi_f08.f90": fortran_modules.module(api, abi, modern=True),
            options.sources / "extension_modules.f90": fortran_modules.extension_modules(api, abi),
            options.sources / "entry_points.cpp": fortran_entry_points.entry_points(api)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--header", type=Path, required=True, help="the mpif.h to write, beside mpif-ext.h")
    parser.add_argument("--checking-header", type=Path, required=True, help="the mpif.h with interfaces")
    command.run(parser, generate)


if __name__ == "__main__":
    main()
