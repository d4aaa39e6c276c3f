import tempfile
import unittest
from pathlib import Path

from check_includes import violations


def allowed(file: str, header: str) -> bool:
    with tempfile.TemporaryDirectory() as root:
        path = Path(root, file)
        path.parent.mkdir(parents=True)
        path.write_text(f"#include {header}\n")
        return not list(violations(Path(root)))


class IncludeCheck(unittest.TestCase):
    def test_a_layer_may_use_those_above_it(self) -> None:
        self.assertTrue(allowed("engine/a.cpp", '"core/b.hpp"'))
        self.assertTrue(allowed("core/a.cpp", "<tessera/host.h>"))

    def test_a_layer_may_not_use_those_below_it_by_any_spelling(self) -> None:
        for header in ['"engine/b.hpp"', "<engine/b.hpp>", '"../engine/b.hpp"']:
            self.assertFalse(allowed("core/a.cpp", header))

    def test_the_engine_names_no_component(self) -> None:
        self.assertFalse(allowed("engine/a.cpp", '"components/btl/sm/ring.hpp"'))

    def test_a_component_sees_only_the_contracts_and_itself(self) -> None:
        self.assertTrue(allowed("components/btl/sm/a.cpp", '"ring.hpp"'))
        self.assertFalse(allowed("components/btl/sm/a.cpp", '"core/pool.hpp"'))
        self.assertFalse(allowed("components/btl/sm/a.cpp", '"../self/b.hpp"'))

    def test_a_shared_folder_serves_only_the_components_of_its_framework(self) -> None:
        self.assertTrue(allowed("components/pmi/pmi1/a.cpp", '"../shared/b.hpp"'))
        self.assertFalse(allowed("components/btl/sm/a.cpp", '"../../pmi/shared/b.hpp"'))


if __name__ == "__main__":
    unittest.main()
