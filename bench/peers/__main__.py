"""Serves one peer to bench/compare: a line of JSON in, a line of JSON out. The first line is a Model."""

import importlib
import json
import sys
import time
from typing import Any

from peers.model import Model, Peer


def reply(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)


def main() -> None:
    model = Model(**json.loads(sys.stdin.readline()))
    peer: Peer = importlib.import_module(f"peers.{model.peer}").start(model)
    reply({"version": peer.version})
    for line in sys.stdin:
        work = peer.prepare(**json.loads(line))
        began = time.perf_counter()
        results = work()
        reply({"seconds": time.perf_counter() - began, "results": results})


if __name__ == "__main__":
    main()
