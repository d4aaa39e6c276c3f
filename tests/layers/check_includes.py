"""Checks that each folder includes only the layers above it. Usage: check_includes.py PROJECT_ROOT"""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Optional

LAYERS = ["include", "core", "info", "frameworks", "engine", "instance", "bindings", "tools"]
FOLDERS = [*LAYERS, "components", "tests", "examples", "bench"]
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


def complaint(file: str, header: str, quoted: bool) -> Optional[str]:
    """Says why a file, given by its path from the root, may not include a header."""
    own = file.split("/")[0]
    if quoted and header.startswith("."):
        header = posixpath.normpath(posixpath.join(posixpath.dirname(file), header))
    used = header.split("/")[0]
    if used not in FOLDERS:
        return None
    if own == "components":
        in_own_folder = header.split("/")[:3] == file.split("/")[:3]
        is_shared = header.split("/")[:3] == [*file.split("/")[:2], "shared"]
        if in_own_folder or is_shared:
            return None
        return "a component includes only <tessera/...> and its own files"
    if used not in LAYERS or LAYERS.index(used) > LAYERS.index(own):
        return f"{own}/ may not use {used}/"
    return None


def violations(root: Path) -> Iterator[str]:
    for folder in [*LAYERS, "components"]:
        for path in sorted((root / folder).rglob("*")):
            if path.suffix not in {".c", ".h", ".cpp", ".hpp"}:
                continue
            file = path.relative_to(root).as_posix()
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
                match = INCLUDE.match(line)
                if match and (reason := complaint(file, match[2], quoted=match[1] == '"')):
                    yield f"{file}:{number}: includes {match[2]}, but {reason}"


def main() -> int:
    if len(sys.argv) != 2 or not (Path(sys.argv[1]) / "core").is_dir():
        sys.exit(__doc__)
    found = list(violations(Path(sys.argv[1])))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
