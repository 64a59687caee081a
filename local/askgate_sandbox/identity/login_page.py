"""The page on which a sandbox user signs in. There are no passwords."""

from collections.abc import Iterable
from html import escape

from starlette.responses import HTMLResponse

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<body style="font: 16px/1.5 system-ui; max-width: 24rem; margin: 4rem auto">
<h1>{title}</h1>
<p>This system is simulated. Choose who you are.</p>
<form method="post" style="display: grid; gap: .5rem">
{buttons}
<button name="cancel" value="cancel">Cancel</button>
</form>
</html>
"""
_BUTTON = '<button name="login" value="{0}" style="padding: .6rem; font: inherit">{0}</button>'


def login_page(title: str, logins: Iterable[str]) -> HTMLResponse:
    buttons = "\n".join(_BUTTON.format(escape(login)) for login in logins)
    return HTMLResponse(_PAGE.format(title=escape(title), buttons=buttons))
