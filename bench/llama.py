"""Times llama.cpp's Metal back end beside its own CPU back end. Run it with `./dev bench llama`."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import metal_copy

FIRST_TOKEN = """
import os, sys
from outside.llama.compare_back_ends import Model
Model(sys.argv[1], on_metal=True).logits_after(list(range(100, 140)))
os._exit(0)
"""


def seconds_to_first_token(model: Path, cache: str) -> float:
    """From the start of a process, through a prompt of 40 tokens."""
    start = time.perf_counter()
    environment = os.environ | {"GALVAN_CACHE_DIR": cache}
    subprocess.run(
        [sys.executable, "-c", FIRST_TOKEN, model], env=environment, stderr=subprocess.DEVNULL, check=True
    )
    return time.perf_counter() - start


def compare(path: Path, rounds: int, prompt: int, generated: int) -> None:
    from outside.llama.compare_back_ends import Model

    models = {"Metal": Model(str(path), on_metal=True), "CPU": Model(str(path), on_metal=False)}
    rates: dict[tuple[str, str], list[float]] = {}
    # They take turns, and the first round compiles.
    for _ in range(rounds + 1):
        for name, model in models.items():
            model.forget()
            for phase, batches in (
                ("prompt", [list(range(100, 100 + prompt))]),
                ("generating", [[100]] * generated),
            ):
                start = time.perf_counter()
                for batch in batches:
                    model.logits_after(batch)
                rates.setdefault((phase, name), []).append(
                    sum(map(len, batches)) / (time.perf_counter() - start)
                )
    for phase in ("prompt", "generating"):
        metal, cpu = (statistics.median(rates[phase, name][1:]) for name in models)
        print(
            f"{phase}: {metal:.1f} tokens/s on Metal, {cpu:.1f} on ggml's CPU; {cpu / metal:.2f} of its time"
        )
    read, copied = metal * path.stat().st_size, metal_copy.bytes_per_second()
    print(
        f"generating reads the file at {read / 1e9:.1f} GB/s on Metal, {read / copied:.1%} of a copy's rate"
    )
    for model in models.values():
        model.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a GGUF file, as tests/outside/llama/models.py writes")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--prompt", type=int, default=128, help="tokens")
    parser.add_argument("--generated", type=int, default=32, help="tokens")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (seconds_to_first_token(options.model, cache) for _ in range(2))
        print(f"first token: {cold:.1f} s with an empty cache, {warm:.1f} s with a warm one", flush=True)
        os.environ["GALVAN_CACHE_DIR"] = cache
        compare(options.model, options.rounds, options.prompt, options.generated)


if __name__ == "__main__":
    main()
