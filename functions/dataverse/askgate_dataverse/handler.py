"""The Lambda entry point."""

import os

from askgate_dataverse.app import create_handler

handler = create_handler(os.environ)
