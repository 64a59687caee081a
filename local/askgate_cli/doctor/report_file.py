"""The file of `--report`, which an operator can share.

It is built from typed facts, and never from the sentences on the screen. Every value passes through
`_shareable`, which lets no text through but a version or a word of the vocabulary.
"""

import json
import platform
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from askgate import __version__
from askgate_cli.auth import CommandFailed
from askgate_cli.doctor.facts import Facts, Version
from askgate_cli.doctor.report import Outcome
from askgate_cli.doctor.vocabulary import WORDS

_FORMAT = 1
_ABOUT = "askgate doctor's report. It holds no row, amount, name, address or token."
_LEFT_OUT = "(left out)"


@contextmanager
def written_at_the_end(path: Path, outcomes: Sequence[Outcome]) -> Iterator[None]:
    """`outcomes` grows during the block, and is written however that ends."""
    _claim(path)
    ending: dict[str, object] = {"ended": "interrupted"}
    try:
        yield
        ending = {"ended": "finished"}
    except Exception as error:
        ending = {"ended": "crashed", **_place(error)}
        raise
    finally:
        with _writing(path):
            path.write_text(_document(ending, outcomes), encoding="utf-8")


def _claim(path: Path) -> None:
    """Before the checks, which can take minutes."""
    with _writing(path):
        if path.is_file():
            with path.open("rb") as old:
                start = old.read(1000)
            if start and _ABOUT.encode() not in start:
                raise CommandFailed(f"{path} exists, and is not a report. Give another --report.")
        path.open("a").close()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandFailed(f"The report cannot be written to {path}: {error.strerror}.") from None


def _place(error: Exception) -> dict[str, object]:
    """An exception's message may quote anything, so only its kind and its line are given."""
    frames = traceback.extract_tb(error.__traceback__)
    *_, last = (frame for frame in frames if Path(frame.filename).parent == Path(__file__).parent)
    return {"error": type(error).__name__, "module": Path(last.filename).stem, "line": last.lineno}


def _document(ending: Mapping[str, object], outcomes: Sequence[Outcome]) -> str:
    """JSON with one line for each check, so that it can be read before it is shared."""
    versions = {"askgate": Version(__version__), "python": Version(platform.python_version())}
    head = {"about": _ABOUT, "format": _FORMAT, **_all_shareable(versions | dict(ending))}
    lines = [f"  {json.dumps(name)}: {json.dumps(value)}," for name, value in head.items()]
    checks = ",\n".join(f"    {json.dumps(_entry(outcome))}" for outcome in outcomes)
    return "\n".join(["{", *lines, '  "checks": [', checks, "  ]", "}", ""])


def _entry(outcome: Outcome) -> dict[str, object]:
    given: Mapping[str, object] = outcome.facts
    return _all_shareable(
        {
            "check": outcome.check.name.lower(),
            "result": outcome.level.lower(),
            **{name: given[name] for name in Facts.__annotations__ if name in given},
            "seconds": outcome.seconds,
        }
    )


def _all_shareable(values: Mapping[str, object]) -> dict[str, object]:
    return {name: _shareable(value) for name, value in values.items()}


def _shareable(value: object) -> object:
    match value:
        case bool() | int():
            return value
        case float():
            return round(value, 2)
        case str() if value in WORDS:
            return value
        case Version(text=str(text)):
            return text
        case list() | tuple():
            return [_shareable(each) for each in value]
    return _LEFT_OUT
