"""Runs a command on a test host, and searches that host's packets for the jobs' secrets and the ports'.

Usage: _find_secrets.py COMMAND...
"""

import socket
import struct
import subprocess
import sys
from pathlib import Path

ETH_P_ALL = 3
SOL_PACKET = 263
PACKET_STATISTICS = 6
SO_RCVBUFFORCE = 33


def packets_during(command: list[str]) -> bytes:
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ETH_P_ALL)) as tap:
        tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 256 << 20)
        subprocess.run(command, check=True)
        _, dropped = struct.unpack("II", tap.getsockopt(SOL_PACKET, PACKET_STATISTICS, 8))
        if dropped > 0:
            sys.exit(f"{dropped} packets were missed")
        tap.setblocking(False)
        packets = bytearray()
        try:
            while True:
                packets += tap.recv(1 << 20)
        except BlockingIOError:
            return bytes(packets)


def main() -> None:
    packets = packets_during(sys.argv[1:])
    if b"sent in the clear" not in packets:
        sys.exit("the jobs' messages are not among the packets")
    secrets = Path("secrets").read_text().split()
    secrets += [path.read_text().split(",")[3] for path in Path().glob("*_port")]
    leaked = [secret for secret in secrets if bytes.fromhex(secret) in packets or secret.encode() in packets]
    print(f"{len(leaked)} of {len(secrets)} secrets were sent")


if __name__ == "__main__":
    main()
