"""Prints the options for CMake that the Spack recipe chooses. Usage: spack_options.py RECIPE [~VARIANT...]

Stand-ins take the place of Spack, so this shows nothing of what Spack makes of the recipe's directives.
"""

import runpy
import sys
from typing import Union
from unittest.mock import MagicMock


class Spec:
    @staticmethod
    def satisfies(constraint: str) -> bool:
        return (f"~{constraint[1:]}" in sys.argv[2:]) == constraint.startswith("~")


class CMakePackage:
    spec = Spec()

    @staticmethod
    def define(name: str, value: Union[str, list[str]]) -> str:
        return f"-D{name}:STRING={value if isinstance(value, str) else ';'.join(value)}"


def main() -> None:
    sys.modules["spack.package"] = MagicMock()
    sys.modules["spack_repo.builtin.build_systems.cmake"] = MagicMock(CMakePackage=CMakePackage)
    recipe = runpy.run_path(sys.argv[1])["Tessera"]
    print(*recipe().cmake_args(), sep="\n")


if __name__ == "__main__":
    main()
