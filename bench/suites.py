"""Which rows run on how many ranks, and with which of the contenders' settings."""
from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    setting: str
    ranks: int
    rows: list[str]
    threads: bool = False
    label: str = ""


PAIRS = """pingpong_8B pingpong_1KiB pingpong_16KiB pingpong_256KiB pingpong_8MiB strided_256KiB
    message_rate_8B deep_queue_1024 halo_8KiB""".split()
GROUPS = """barrier bcast_8B bcast_1MiB allreduce_8B allreduce_8KiB allreduce_4MiB iallreduce_8B
    allgather_64KiB alltoall_1KiB comm_cycle""".split()
MORE_PAIRS = """ssend_8B probe_256B partitioned_64KiB message_rate_4KiB message_rate_128KiB
    persistent_halo_512B halo_128KiB shift_2MiB busy_sender_1MiB empty_poll face_64KiB particles_64KiB
    irregular_64KiB type_cycle""".split()
MORE_GROUPS = """ibarrier reduce_8B reduce_1MiB persistent_allreduce_8B persistent_allreduce_64KiB exscan_8B
    reduce_scatter_64KiB allgatherv_1KiB gatherv_8KiB scatter_256KiB alltoall_256KiB alltoallv_4KiB
    neighbours_4KiB split_cycle""".split()
ONE_SIDED = """put_get_8B put_get_256KiB accumulate_8KiB fence_4KiB post_start_4KiB created_fetch_add
    created_put_get_8B created_put_get_256KiB created_accumulate_8KiB created_fence_4KiB
    created_busy_target_1KiB window_cycle_4KiB""".split()

SUITES = {
    "shm": [Part("shm", 2, PAIRS + GROUPS + ["fetch_add"])],
    "messages": [Part("shm", 2, MORE_PAIRS)],
    "collectives": [Part("shm", 2, MORE_GROUPS)],
    "one_sided": [Part("shm", 2, ONE_SIDED)],
    "threads": [Part("shm", 2, "pingpong_8B message_rate_8B allreduce_8B".split(), threads=True),
                Part("crowded", 2, "thread_bursts_2 thread_bursts_8 thread_sums_4".split(), threads=True),
                Part("unbound", 1, ["thread_bursts_1", "thread_bursts_2"], threads=True,
                     label=" (one rank)")],
    "crowded": [Part("crowded", 8, ["halo_8KiB"] + GROUPS)],
    "crowded_more": [Part("crowded", 8,
                          MORE_GROUPS + ["halo_128KiB", "fence_4KiB", "created_fence_4KiB"])],
    "tcp": [Part("tcp", 2, PAIRS + GROUPS)],
    "ucx": [Part("ucx", 2, PAIRS)],
    "ofi": [Part("ofi", 2, PAIRS)],
    "startup": [Part("startup", ranks, [f"{ranks}_ranks_ms"]) for ranks in (2, 16, 64)],
    "memory": [Part("memory", ranks, [f"{ranks}_ranks_MiB_each"]) for ranks in (4, 40)],
}
