"""`askgate serve` in a process of its own, with real workers."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(settings, log=subprocess.DEVNULL):
    """Yields the gateway's origin."""
    command = [sys.executable, "-m", "askgate_cli", "serve", "--port", "0"]
    environ = {"PATH": os.environ["PATH"], "AWS_EC2_METADATA_DISABLED": "true", **settings}
    with subprocess.Popen(
        command, env=environ, stdout=log, stderr=subprocess.PIPE, text=True
    ) as serve:
        try:
            greeting = serve.stderr.readline()
            assert "is serving" in greeting, greeting
            yield re.search(r"http://[\d.:]+\d", greeting)[0]
        finally:
            serve.terminate()
            serve.communicate(timeout=30)
