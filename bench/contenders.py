"""The MPIs that are compared: where each is, and its best known settings."""
from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from suites import Part

PEERS_HOME = Path(os.environ.get("YARDSTICK_PEERS", Path(tempfile.gettempdir()) / "peers"))
PACKAGES = {"ompi5": "openmpi=5.0.11", "mpich5": "mpich=5.0.2", "impi": "impi_rt"}
JOB_SECONDS = 120


@dataclass
class Mpi:
    name: str
    prefix: Path
    launch: list[str]
    env: dict[str, str] = field(default_factory=dict)
    # The settings that this MPI enters, each as NAME=VALUE and launcher flags.
    settings: dict[str, str] = field(default_factory=dict)
    compiler: Path | None = None
    launcher: str = "mpiexec"
    program: Path | None = None

    def start(self, part: Part, arguments: list[str], output: IO[str]) -> subprocess.Popen[bytes]:
        words = self.settings[part.setting].split() + ["WORKLOADS_THREADS=1"] * part.threads
        env = {**os.environ, **self.env, **dict(word.split("=", 1) for word in words if "=" in word)}
        flags = [word for word in words if "=" not in word]
        command = [str(self.prefix / "bin" / self.launcher), *self.launch, *flags, "-n", str(part.ranks)]
        return subprocess.Popen([*command, str(self.program), *arguments], env=env, start_new_session=True,
                                stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    def run(self, part: Part, arguments: list[str]) -> str:
        with tempfile.TemporaryFile("w+") as output:
            job = self.start(part, arguments, output)
            # A wait with a time limit polls, which would blur the time of a short job.
            watchdog = threading.Timer(JOB_SECONDS, os.killpg, (job.pid, signal.SIGTERM))
            watchdog.start()
            job.wait()
            watchdog.cancel()
            if job.returncode != 0:
                raise subprocess.CalledProcessError(job.returncode, job.args)
            output.seek(0)
            return "".join(line for line in output if line.startswith("memory"))


def restart_with_only_loopback() -> None:
    """Runs this script again in a network namespace of its own, unless it is in that one already."""
    if "YARDSTICK_ISOLATED" not in os.environ:
        os.environ["YARDSTICK_ISOLATED"] = "1"
        os.execvp("unshare", ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
                              sys.executable, *sys.argv])


def peer_prefix(name: str) -> Path:
    prefix = PEERS_HOME / name
    if not (prefix / "bin/mpiexec").exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge",
                        PACKAGES[name]], check=True, stdout=subprocess.DEVNULL)
    return prefix


def peers() -> list[Mpi]:
    ompi, mpich, intel = (peer_prefix(name) for name in PACKAGES)
    as_root = ["--allow-run-as-root", "--oversubscribe"]
    ompi_sm = "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_osc=^ucx"
    ompi_ucx = ("--bind-to core OMPI_MCA_pml=ucx OMPI_MCA_opal_common_ucx_tls=any "
                "OMPI_MCA_opal_common_ucx_devices=any UCX_TLS=self,sm OMPI_MCA_osc=sm,ucx")
    intel_tcp = "I_MPI_FABRICS=ofi FI_PROVIDER=tcp FI_TCP_IFACE=lo I_MPI_COLL_INTRANODE=pt2pt"
    return [
        Mpi("OpenMPI", ompi, as_root, {"OMPI_CC": "gcc"}, {
            "shm": f"--bind-to core {ompi_sm}", "unbound": f"--bind-to none {ompi_sm}",
            "startup": ompi_sm, "memory": ompi_sm,
            "crowded": f"--bind-to none {ompi_sm} OMPI_MCA_mpi_yield_when_idle=1",
            "tcp": "--bind-to core OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo"}),
        Mpi("OMPI+UCX", ompi, as_root, {"OMPI_CC": "gcc"}, {"shm": ompi_ucx, "ucx": ompi_ucx}),
        Mpi("MPICH", mpich, [], {"MPICH_CC": "gcc", "LD_LIBRARY_PATH": str(mpich / "lib")}, {
            "shm": "-bind-to core", "unbound": "MPIR_CVAR_CH4_NUM_VCIS=8", "startup": "", "memory": "",
            "crowded": ("MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 "
                        "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=16"),
            "tcp": "-bind-to core MPIR_CVAR_NOLOCAL=1 UCX_TLS=self,tcp",
            "ucx": "-bind-to core MPIR_CVAR_NOLOCAL=1 UCX_TLS=self,sm"}),
        # Intel MPI has MPICH's binary interface, and its package has no headers.
        Mpi("IntelMPI", intel, [], {"MPICH_CC": "gcc", "I_MPI_ROOT": str(intel), "I_MPI_FABRICS": "shm",
                                    "LD_LIBRARY_PATH": str(intel / "lib"),
                                    "FI_PROVIDER_PATH": str(intel / "lib")}, {
            "shm": "", "unbound": "I_MPI_PIN=0", "startup": "", "memory": "",
            "crowded": "I_MPI_THREAD_YIELD=2 I_MPI_SPIN_COUNT=1",
            "tcp": intel_tcp, "ofi": intel_tcp}, compiler=mpich / "bin/mpicc"),
        # Debian's older build starts sooner than the others, as it loads fewer network libraries.
        Mpi("MPICH-4.0", Path("/usr"), [], {}, {"startup": "", "memory": ""},
            compiler=Path("/usr/bin/mpicc.mpich"), launcher="mpiexec.mpich"),
    ]


def tessera(prefix: Path, name: str) -> Mpi:
    """Defaults throughout: only the transport is ever named."""
    return Mpi(name, prefix, [], {}, {
        "shm": "", "unbound": "", "crowded": "", "startup": "", "memory": "",
        "tcp": "TESSERA_MCA_btl=self,tcp",
        "ucx": "TESSERA_MCA_btl=self,ucx UCX_TLS=self,sm",
        "ofi": "TESSERA_MCA_btl=self,ofi FI_PROVIDER=tcp FI_TCP_IFACE=lo"})


def build(mpi: Mpi, sources: list[Path], folder: Path) -> None:
    mpi.program = folder / f"workloads.{mpi.name}"
    # RUNPATH, unlike RPATH, lets LD_LIBRARY_PATH choose between MPICH and Intel MPI.
    subprocess.run([str(mpi.compiler or mpi.prefix / "bin/mpicc"), "-O2", "-pthread",
                    f"-I{sources[0].parent}", *map(str, sources), "-o", str(mpi.program),
                    "-Wl,--enable-new-dtags"],
                   env={**os.environ, **{k: v for k, v in mpi.env.items() if k.endswith("_CC")}}, check=True)
