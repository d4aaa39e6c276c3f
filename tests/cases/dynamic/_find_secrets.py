"""Searches the file "packets" for the jobs' secrets and the ports'."""

import sys
from pathlib import Path


def main() -> None:
    packets = Path("packets").read_bytes()
    if b"sent in the clear" not in packets:
        sys.exit("the jobs' messages are not among the packets")
    secrets = Path("secrets").read_text().split()
    secrets += [path.read_text().split(",")[3] for path in Path().glob("*_port")]
    leaked = [secret for secret in secrets if bytes.fromhex(secret) in packets or secret.encode() in packets]
    print(f"{len(leaked)} of {len(secrets)} secrets were sent")


if __name__ == "__main__":
    main()
