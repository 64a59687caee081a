"""The `askgate` command. It runs on a workstation and is never deployed."""
