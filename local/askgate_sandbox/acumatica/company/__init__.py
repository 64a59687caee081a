"""Harbour Supply, a made-up wholesaler of marine supplies. Its data is the same on every run."""

from datetime import date

FIRST_DAY = date(2024, 1, 1)
TODAY = date(2026, 12, 18)
