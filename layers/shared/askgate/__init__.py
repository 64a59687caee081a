"""What two or more askgate functions need: above all, the one path that every call takes."""

__version__ = "0.2.0"
