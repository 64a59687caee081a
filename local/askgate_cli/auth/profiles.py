"""A profile: a folder with `profile.json` and the MCP SDK's token store, for its owner alone."""

import re
import shutil
import tempfile
from pathlib import Path

import msgspec
import typer
from mcp.client.oauth import FileOAuthStore

from askgate_cli.auth import CommandFailed

FORMAT = 1
_NAME = re.compile(r"\w[\w.-]{0,63}", re.ASCII)


class _Saved(msgspec.Struct):
    format: int
    url: str = ""


class Profile:
    def __init__(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise CommandFailed(
                "A profile's name has up to 64 letters, digits, dots, dashes and underscores, "
                "and does not start with a dot or a dash."
            )
        self.name = name
        self.folder = Path(typer.get_app_dir("askgate")) / "profiles" / name.lower()
        self._file = self.folder / "profile.json"

    def login_command(self, url: str = "URL") -> str:
        return f"askgate auth login {url} --profile {self.name}"

    def url(self) -> str:
        again = f"Run `{self.login_command()}`."
        try:
            saved = msgspec.json.decode(self._file.read_text("utf-8-sig"), type=_Saved)
        except FileNotFoundError:
            raise CommandFailed(f"There is no profile named {self.name}. {again}") from None
        except (OSError, ValueError) as error:
            raise CommandFailed(f"{self._file} cannot be read: {error}. {again}") from None
        if saved.format > FORMAT:
            raise CommandFailed(f"{self._file} was written by a later askgate. Upgrade this one.")
        return saved.url

    def store(self) -> FileOAuthStore:
        """Several bridges can share it: the SDK lets one of them refresh at a time."""
        return FileOAuthStore(self._private_folder(), encryption_key=None)

    def save(self, url: str) -> None:
        # A temporary file is its owner's alone from the start, and the rename is atomic.
        with tempfile.NamedTemporaryFile(dir=self._private_folder(), delete=False) as draft:
            draft.write(msgspec.json.encode(_Saved(FORMAT, url)))
        Path(draft.name).replace(self._file)

    def delete(self) -> None:
        shutil.rmtree(self.folder)

    def _private_folder(self) -> Path:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise CommandFailed(f"Cannot make {self.folder}: {error.strerror}.") from None
        return self.folder
