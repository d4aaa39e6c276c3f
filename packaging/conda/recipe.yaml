# The conda package, for rattler-build and conda-forge's channel. docs/installing.md has the commands.
package:
  name: tessera
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake -S . -B build -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX="${PREFIX}"
    - cmake --build build --parallel "${CPU_COUNT}"
    - cmake --install build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ compiler('fortran') }}
    - ${{ stdlib('c') }}
    - cmake >=3.25
    - ninja
    - pkg-config
    - python >=3.9
  host:
    - elfutils >=0.176
    - fmt >=9
    - libboost-headers >=1.74
    # Later versions of this package hold no headers. The plugin also runs with their library.
    - libfabric >=1.15,<2
    - libhwloc >=2.4,<3
    - libiconv
    - openssl >=3
    - ucx >=1.13
    # pkg-config wants these, since hwloc and libdw name them.
    - liblzma-devel
    - libxml2-devel
    - zlib
    - zstd
  # fmt is compiled in. The libraries of networks are loaded only by jobs that use them, so they are optional.
  ignore_run_exports:
    from_package: [fmt, libfabric, liblzma-devel, libxml2-devel, ucx, zlib, zstd]
  run_constraints:
    - libfabric >=1.15
    - ucx >=1.13
    # These have files of the same names, such as bin/mpicc.
    - impi_rt <0.0a0
    - mpich <0.0a0
    - mvapich <0.0a0
    - openmpi <0.0a0

tests:
  - script:
      - mpicc -O2 "${PREFIX}/share/doc/tessera/examples/heat/heat.c" -o heat -lm
      - mpiexec -n 4 ./heat
    requirements:
      run:
        - gcc

about:
  summary: An MPI-5.0 library and launcher built from plugins
  license: BSD-3-Clause
  license_file: LICENSE
