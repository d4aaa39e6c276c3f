import tempfile
import unittest
from pathlib import Path

from check_includes import MOST_FILES_IN_A_FOLDER, violations

ORDER = {
    "": ["include", "sdk", "core", "engine", "components", "tests"],
    "engine": ["objects", "messaging"],
    "engine/objects": ["error", "group"],
}


def found(files: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as root:
        for parent, folders in ORDER.items():
            for folder in folders:
                Path(root, parent, folder).mkdir()
            lines = "".join(f"add_subdirectory({folder})\n" for folder in folders)
            Path(root, parent, "CMakeLists.txt").write_text(lines)
        for file, text in files.items():
            Path(root, file).parent.mkdir(parents=True, exist_ok=True)
            Path(root, file).write_text(text)
        return list(violations(Path(root)))


def allowed(file: str, header: str) -> bool:
    return not found({file: f"#include {header}\n"})


class IncludeCheck(unittest.TestCase):
    def test_a_folder_may_use_itself_and_those_before_it(self) -> None:
        self.assertTrue(allowed("engine/a.cpp", '"core/b.hpp"'))
        self.assertTrue(allowed("core/a.cpp", "<tessera/host.h>"))
        self.assertTrue(allowed("engine/messaging/a.cpp", '"engine/messaging/b.hpp"'))
        self.assertTrue(allowed("engine/messaging/a.cpp", '"engine/objects/group/b.hpp"'))

    def test_a_folder_may_not_use_those_after_it_by_any_spelling(self) -> None:
        for header in ['"engine/b.hpp"', "<engine/b.hpp>", '"../engine/b.hpp"']:
            self.assertFalse(allowed("core/a.cpp", header))

    def test_the_order_holds_at_every_depth(self) -> None:
        self.assertFalse(allowed("engine/objects/group/a.cpp", '"engine/messaging/b.hpp"'))
        self.assertFalse(allowed("engine/objects/error/a.cpp", '"engine/objects/group/b.hpp"'))

    def test_a_folders_own_files_come_after_its_subfolders(self) -> None:
        self.assertTrue(allowed("engine/a.cpp", '"engine/messaging/b.hpp"'))
        self.assertFalse(allowed("engine/messaging/a.cpp", '"engine/b.hpp"'))

    def test_the_contracts_do_not_use_the_sdk(self) -> None:
        self.assertFalse(allowed("include/tessera/a.h", "<tessera/b.hpp>"))

    def test_the_engine_names_no_component(self) -> None:
        self.assertFalse(allowed("engine/a.cpp", '"components/btl/sm/ring.hpp"'))

    def test_a_component_sees_only_the_contracts_and_itself(self) -> None:
        self.assertTrue(allowed("components/btl/sm/a.cpp", '"ring.hpp"'))
        self.assertFalse(allowed("components/btl/sm/a.cpp", '"core/pool.hpp"'))
        self.assertFalse(allowed("components/btl/sm/a.cpp", '"../self/b.hpp"'))

    def test_a_shared_folder_serves_only_the_components_of_its_framework(self) -> None:
        self.assertTrue(allowed("components/pmi/pmi1/a.cpp", '"../shared/b.hpp"'))
        self.assertFalse(allowed("components/btl/sm/a.cpp", '"../../pmi/shared/b.hpp"'))

    def test_a_folder_stays_small(self) -> None:
        self.assertFalse(found({f"core/{n}.cpp": "" for n in range(MOST_FILES_IN_A_FOLDER)}))
        self.assertTrue(found({f"core/{n}.cpp": "" for n in range(MOST_FILES_IN_A_FOLDER + 1)}))


if __name__ == "__main__":
    unittest.main()
