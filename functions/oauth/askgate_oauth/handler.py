"""Lambda's entry point."""

import os

from askgate_oauth.app import create_handler

handler = create_handler(os.environ)
