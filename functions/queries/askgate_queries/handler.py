"""Lambda's entry point."""

import os

from askgate_queries.app import create_handler

handler = create_handler(os.environ)
