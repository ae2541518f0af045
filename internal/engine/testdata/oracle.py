"""Runs modules on wasmtime, and says what each call returns and costs.

Reads one JSON job from each line of standard input, and writes one line for
each: the results and fuel of its calls, up to the first that traps. Numbers
cross as their bits.
"""

import base64
import json
import sys
import zlib
from collections.abc import Iterator
from typing import TypedDict

import wasmtime

BUDGET = 1 << 60


class Job(TypedDict):
    Module: str  # in base64
    Memory: str
    Calls: list[str]


class Answer(TypedDict):
    Fuel: int
    Checksum: int  # of the memory


def run(engine: wasmtime.Engine, job: Job) -> Iterator[Answer]:
    store = wasmtime.Store(engine)
    store.set_fuel(BUDGET)
    module = wasmtime.Module(engine, base64.b64decode(job["Module"]))
    try:
        exports = wasmtime.Instance(store, module, []).exports(store)
        memory = exports[job["Memory"]]
        assert isinstance(memory, wasmtime.Memory)
        for name in job["Calls"]:
            func = exports[name]
            assert isinstance(func, wasmtime.Func)
            store.set_fuel(BUDGET)
            func(store)
            yield Answer(Fuel=BUDGET - store.get_fuel(), Checksum=zlib.crc32(memory.read(store)))
    except wasmtime.Trap:
        return


def main() -> None:
    config = wasmtime.Config()
    config.consume_fuel = True
    config.cranelift_nan_canonicalization = True
    engine = wasmtime.Engine(config)
    for line in sys.stdin:
        print(json.dumps(list(run(engine, json.loads(line)))))


if __name__ == "__main__":
    main()
