"""python -m tests.fuzz TARGET [libFuzzer's options]. Inputs that it finds are kept in .fuzz/."""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["core"]):
    from tests.fuzz.targets import SEEDS, TARGETS

name, *options = sys.argv[1:]
corpus = Path(".fuzz", name)
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(SEEDS[name]):
    (corpus / f"seed-{number}").write_bytes(seed.encode())
limits = [f"-max_len={400 if name == 'layout' else 80}", "-len_control=0", "-timeout=20"]
atheris.Setup([name, str(corpus), f"-artifact_prefix={corpus}-", *limits, *options], TARGETS[name])
atheris.Fuzz()
