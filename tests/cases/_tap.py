"""Runs a command, and writes all packets that its network sees meanwhile to the file "packets".

Usage: _tap.py COMMAND...
"""

import contextlib
import socket
import struct
import subprocess
import sys

ETH_P_ALL = 3
SOL_PACKET = 263
PACKET_STATISTICS = 6
SO_RCVBUFFORCE = 33


def main() -> None:
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ETH_P_ALL)) as tap:
        tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 256 << 20)
        subprocess.run(sys.argv[1:], check=True)
        _, dropped = struct.unpack("II", tap.getsockopt(SOL_PACKET, PACKET_STATISTICS, 8))
        if dropped > 0:
            sys.exit(f"{dropped} packets were missed")
        tap.setblocking(False)
        with open("packets", "wb") as packets, contextlib.suppress(BlockingIOError):
            while True:
                packets.write(tap.recv(1 << 20))


if __name__ == "__main__":
    main()
