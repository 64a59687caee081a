"""Figures, and the table that shows them."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

from tests.support.lambda_runtime import PYTHON

_HEADING = ("Measure", "askgate", "Baseline", "Ratio", "Spread", "Target", "Result")
_RESULTS = {True: "met", False: "**missed**", None: ""}


@dataclass(frozen=True)
class Figure:
    measure: str
    ours: str
    baseline: str
    ratio: str
    target: str
    met: bool | None
    spread: str = ""


def compared(measure, ours, baseline, at_most=None, plus_seconds=0):
    """From the seconds of paired rounds. The target is judged on the figures as printed.

    The ratio is the median of the rounds' own ratios, and the spread their middle half. A machine's
    speed drifts, so the two median times may be of rounds that cannot be compared.
    """
    own, other = _milliseconds(ours), _milliseconds(baseline)
    ratios = [a / b for a, b in zip(ours, baseline, strict=True)]
    ratio = round(median(ratios), 2)
    times, spread = (f"{own:,} ms", f"{other:,} ms"), ""
    if len(ratios) > 1:
        low, _, high = quantiles(ratios, method="inclusive")
        spread = f"{low:.2f} to {high:.2f}"
    target, met = (f"≤ {at_most:g}x", ratio <= at_most) if at_most else ("", None)
    if plus_seconds:
        target, met = f"{target} + {plus_seconds} s", own <= at_most * other + plus_seconds * 1000
    return Figure(measure, *times, f"{ratio:.2f}x", target, met, spread)


def limited(measure, amount, at_most, unit=""):
    ours, target = f"{amount:,.0f} {unit}".strip(), f"≤ {at_most:,} {unit}".strip()
    return Figure(measure, ours, "", "", target, round(amount) <= at_most)


def table(figures):
    rows = [
        (f.measure, f.ours, f.baseline, f.ratio, f.spread, f.target, _RESULTS[f.met])
        for f in figures
    ]
    rule = ("---", "--:", "--:", "--:", "--:", "--:", "---")
    return "\n".join(f"| {' | '.join(row)} |" for row in (_HEADING, rule, *rows))


def machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    python = subprocess.check_output([PYTHON, "--version"], text=True).strip()
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores ({processor}) with {python}. "
        f"The load average at the start was {os.getloadavg()[0]:.1f}."
    )


def _milliseconds(seconds):
    milliseconds = median(seconds) * 1000
    return round(milliseconds, 1) if milliseconds < 100 else round(milliseconds)
