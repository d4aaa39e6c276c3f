"""The recipe for Spack 1.0 or later. docs/installing.md has the commands."""

from pathlib import Path
from types import ModuleType
from typing import List

from spack.package import (  # type: ignore[import]
    EnvironmentModifications,
    HeaderList,
    LibraryList,
    Spec,
    conflicts,
    depends_on,
    find_headers,
    find_libraries,
    license,
    provides,
    requires,
    variant,
    version,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage  # type: ignore[import]

# The component that each variant builds.
COMPONENTS = {"ucx": "btl/ucx", "libfabric": "btl/ofi", "pmix": "pmi/pmix"}


class Tessera(CMakePackage):  # type: ignore[misc]
    """An MPI-5.0 library and launcher built from plugins."""

    # The clone that holds this recipe. Set package_attributes:git in packages.yaml to build another.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    provides("mpi@:5.0")

    variant("fortran", default=True, description="Build mpif.h and the Fortran modules")
    variant("ucx", default=True, description="Build the transport for UCX")
    variant("libfabric", default=True, description="Build the transport for libfabric")
    variant("pmix", default=True, description="Run under srun --mpi=pmix and Open MPI's launchers")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.9:", type="build")

    # Only their headers are used.
    depends_on("boost@1.74:", type="build")
    depends_on("fmt@9:", type="build")

    depends_on("elfutils@0.176:")
    depends_on("hwloc@2.4:2")
    depends_on("openssl@3:")
    depends_on("ucx@1.13:", when="+ucx")
    depends_on("libfabric@1.11:", when="+libfabric")
    depends_on("pmix@4.2.2:", when="+pmix")

    requires("platform=linux")
    requires("%fortran=gcc", when="+fortran", msg="The Fortran bindings rely on gfortran's conventions")
    conflicts("%gcc@:11")
    conflicts("%clang@:15")

    def cmake_args(self) -> List[str]:
        # Without these, CMake would build whatever it finds on the system.
        left_out = [component for name, component in COMPONENTS.items() if self.spec.satisfies(f"~{name}")]
        arguments = [self.define("TESSERA_LEAVE_OUT", left_out)]
        if self.spec.satisfies("~fortran"):
            arguments.append(self.define("CMAKE_Fortran_COMPILER", "NOTFOUND"))
        return arguments

    @property
    def headers(self) -> HeaderList:
        return find_headers("mpi", self.prefix.include, recursive=False)

    @property
    def libs(self) -> LibraryList:
        wants_fortran = "fortran" in self.spec.last_query.extra_parameters
        names = ["libmpi_fortran", "libmpi_abi"] if wants_fortran else ["libmpi_abi"]
        return find_libraries(names, self.prefix.lib, recursive=False)

    def setup_dependent_package(self, module: ModuleType, dependent_spec: Spec) -> None:
        self.spec.mpicc = self.prefix.bin.mpicc
        self.spec.mpicxx = self.prefix.bin.mpicxx
        if self.spec.satisfies("+fortran"):
            self.spec.mpifc = self.prefix.bin.mpifort
            self.spec.mpif77 = self.prefix.bin.mpif77

    def setup_dependent_build_environment(self, env: EnvironmentModifications, dependent_spec: Spec) -> None:
        # The wrappers must call Spack's, which add the dependent's flags and run paths.
        for language in ("cc", "cxx", "fc"):
            compiler = getattr(dependent_spec.package.module, f"spack_{language}", None)
            if compiler:
                env.set(f"TESSERA_{language.upper()}", compiler)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.set("MPICC", self.prefix.bin.mpicc)
        env.set("MPICXX", self.prefix.bin.mpicxx)
        if self.spec.satisfies("+fortran"):
            env.set("MPIF77", self.prefix.bin.mpif77)
            env.set("MPIF90", self.prefix.bin.mpif90)
