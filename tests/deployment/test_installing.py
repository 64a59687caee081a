"""`make deploy` compiles nothing, whichever machine it runs on."""

import subprocess

import pytest
from packaging.requirements import Requirement

from tests.support.files import PROJECT


@pytest.mark.parametrize(
    ("system", "machine", "is_older"),
    [("darwin", "x86_64", True), ("darwin", "arm64", False), ("linux", "x86_64", False)],
)
def test_only_intel_macs_get_a_cryptography_that_still_has_their_wheel(system, machine, is_older):
    lines = (PROJECT / "requirements.txt").read_text().splitlines()
    locked = [Requirement(line) for line in lines if line.startswith("cryptography==")]
    here = {"sys_platform": system, "platform_machine": machine}

    ((pin,),) = [each.specifier for each in locked if not each.marker or each.marker.evaluate(here)]

    assert (int(pin.version.partition(".")[0]) < 49) == is_older


def test_sam_is_installed_from_wheels_on_a_python_that_it_has_them_for():
    dry_run = ["make", "--dry-run", "--always-make", ".tools/sam/bin/sam"]

    commands = subprocess.check_output(dry_run, cwd=PROJECT, text=True)

    assert "--python cpython3.13 .tools/sam" in commands
    assert "--only-binary :all: aws-sam-cli" in commands
