"""What the tests of `decide` share."""

import json
from dataclasses import dataclass
from pathlib import Path

from program import run

FIRST_T = [10, 30, 100, 300]
START = f'[problem]\nkind = "ring"\n[grid]\nseeds = 4\nT = {FIRST_T}\n'
RING = START + "epsilon = [0, 0.1, 0.2, 0.4]\n"
QUICK = START + "epsilon = 0.4\n"


@dataclass
class Decided:
    file: Path
    answer: dict | None
    log: str


def decide(file, spec, *options, **how):
    """Decides a spec, given as text, which it saves beside the file."""
    file.with_suffix(".toml").write_text(spec)
    result = run("decide", file.with_suffix(".toml"), "-o", file, "--json", *options, **how)
    return Decided(file, json.loads(result.stdout) if result.stdout else None, result.stderr)


def rates_by(axis, fit):
    return {rate["at"][axis]: rate for rate in fit["rates"]}
