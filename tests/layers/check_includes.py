"""Checks that each folder includes only those before it. Usage: check_includes.py PROJECT_ROOT

The order is that of the add_subdirectory() lines in the CMakeLists.txt of the folders' common parent. A
folder's own files come after its subfolders.
"""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Optional

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
SUBDIRECTORY = re.compile(r"^\s*add_subdirectory\((\w+)\)", re.MULTILINE)
MOST_FILES_IN_A_FOLDER = 36


def subfolders_in_order(folder: Path) -> list[str]:
    build_file = folder / "CMakeLists.txt"
    return SUBDIRECTORY.findall(build_file.read_text(encoding="utf-8")) if build_file.exists() else []


def component_complaint(file: list[str], header: list[str]) -> Optional[str]:
    if header[:3] in (file[:3], [*file[:2], "shared"]):
        return None
    return "a component includes only <tessera/...> and its own files"


def order_complaint(root: Path, file: list[str], header: list[str]) -> Optional[str]:
    common = posixpath.commonpath(["/".join(file[:-1]), "/".join(header[:-1])])
    depth = len(common.split("/")) if common else 0
    own, used = file[depth], header[depth]
    order = subfolders_in_order(root / common)
    if own not in order:
        return None
    if used in order and order.index(used) < order.index(own):
        return None
    return f"{posixpath.join(common, own)}/ may not use {posixpath.join(common, used)}"


def complaint(root: Path, file: str, header: str, quoted: bool) -> Optional[str]:
    """Says why a file, given by its path from the root, may not include a header."""
    if quoted and header.startswith("."):
        header = posixpath.normpath(posixpath.join(posixpath.dirname(file), header))
    if header.startswith("tessera/") and header.endswith(".hpp"):
        return "the contracts are C, and do not use the SDK" if file.startswith("include/") else None
    if "/" not in header or not (root / header.split("/")[0]).is_dir():
        return None
    if file.startswith("components/"):
        return component_complaint(file.split("/"), header.split("/"))
    return order_complaint(root, file.split("/"), header.split("/"))


def violations_in_file(root: Path, path: Path) -> Iterator[str]:
    file = path.relative_to(root).as_posix()
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        match = INCLUDE.match(line)
        if match and (reason := complaint(root, file, match[2], quoted=match[1] == '"')):
            yield f"{file}:{number}: includes {match[2]}, but {reason}"


def violations(root: Path) -> Iterator[str]:
    for layer in subfolders_in_order(root):
        if layer == "tests":
            continue
        for folder in sorted(path for path in [root / layer, *(root / layer).rglob("*")] if path.is_dir()):
            sources = sorted(path for path in folder.iterdir() if path.suffix in {".c", ".h", ".cpp", ".hpp"})
            if len(sources) > MOST_FILES_IN_A_FOLDER:
                yield f"{folder.relative_to(root)}/ has {len(sources)} source files; split it"
            for path in sources:
                yield from violations_in_file(root, path)


def main() -> int:
    if len(sys.argv) != 2 or not (Path(sys.argv[1]) / "core").is_dir():
        sys.exit(__doc__)
    found = list(violations(Path(sys.argv[1])))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
