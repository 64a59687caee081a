"""The package, installed outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.files import PROJECT

UV = Path(sys.executable).with_name("uv")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def from_wheel(folder):
    # Through the source distribution, so that a file missing from either is noticed.
    run(UV, "build", "--out-dir", folder, cwd=PROJECT)
    return next(folder.glob("*.whl")).as_uri()


def from_git(folder):
    return f"git+{PROJECT.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_the_installed_demo_runs(tmp_path, source):
    run(UV, "venv", "--python", sys.executable, cwd=tmp_path)
    install = (UV, "pip", "install", "--python", ".venv", "--compile-bytecode")
    run(*install, f"askgate[local] @ {source(tmp_path)}", cwd=tmp_path)

    assert '"mcpServers"' in run(tmp_path / ".venv/bin/askgate", "demo", "--once", cwd=tmp_path)
