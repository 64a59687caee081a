"""A client's whole walk: discovery, sign-in, the handshake and the tools."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from mcp.client.oauth import OAuthError, UserAuth

from askgate.auth.audiences import Audience
from askgate.tools import WHY_NO_TOOLS
from askgate_cli.auth import CommandFailed
from askgate_cli.auth.profiles import Profile
from askgate_cli.auth.sign_in import (
    endpoint_url,
    explained,
    given_token,
    profile_auth,
    sign_in_with_browser,
)
from askgate_cli.doctor import hosted_clients
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.discovery import BEARER_FIX, Mode, discover
from askgate_cli.doctor.facts import Version, of_answer
from askgate_cli.doctor.metrics import check_deployed_model
from askgate_cli.doctor.portability import portability_faults
from askgate_cli.doctor.remote import GREETING, HANDSHAKE, STATELESS, TIMEOUT_SECONDS, Remote
from askgate_cli.doctor.report import Failure, Report, counted
from askgate_cli.doctor.vocabulary import OPTIONAL_TOOLS

_LIST_TOOL = "acumatica_list_generic_inquiries"
_MOST_INQUIRIES = 1000
_SYSTEMS = {"/mcp": "acumatica", "/dataverse/mcp": "dataverse"}


@dataclass
class Walk:
    """What the walk learned. `listed` is set only if the server listed all of its inquiries."""

    url: str
    profile: str | None
    sign_in: bool
    ask_gate: bool
    mode: Mode | None = None
    listed: set[str] | None = None


def check_endpoint(walk: Walk, toolsets: Path | None, report: Report) -> None:
    if audience := Audience.at(urlsplit(walk.url).path):
        report.note(Check.ENDPOINT, family=audience.family, is_toolset=bool(audience.toolset))
    with httpx.Client(timeout=TIMEOUT_SECONDS) as http:
        remote = Remote(http, walk.url)
        discovered = discover(remote, report, has_token=bool(given_token()))
        walk.mode = discovered.mode
        report.note(Check.MODE, mode=walk.mode)
        hosted_clients.check_requests(remote, report)
        if why_not := _obstacle(walk, report):
            report.skip(Check.SIGN_IN_AND_TOOLS, why_not)
            return
        if discovered.server:
            hosted_clients.check_first_steps(remote, discovered.server, report)
        with _signed_in(walk, report) as (token, source):
            greeting = remote.result(Check.SIGN_IN, "initialize", GREETING, token)
            report.ok(Check.SIGN_IN, f"The endpoint accepts {source}.", version=_version(greeting))
            names = _check_tools(remote, report, token)
            if walk.ask_gate and _LIST_TOOL in names:
                walk.listed = _check_gate(remote, report, token)
            system = _SYSTEMS.get(urlsplit(walk.url).path.rstrip("/"))
            # With --acumatica, the model is tried there as its files are now.
            if toolsets and system and not (walk.ask_gate and system == "acumatica"):
                check_deployed_model(remote, token, system, toolsets, report)


def _version(greeting: dict[str, Any]) -> Version:
    server = greeting.get("serverInfo")
    return Version(server.get("version") if isinstance(server, dict) else None)


def _obstacle(walk: Walk, report: Report) -> str | None:
    if not walk.sign_in:
        return "Left out on request."
    if report.failed and not (given_token() or walk.profile):
        return "Mend discovery first."
    return None


@contextmanager
def _signed_in(walk: Walk, report: Report) -> Iterator[tuple[str, str]]:
    """Yield a token and where it is from. Only a sign-in made here is ended here."""
    if token := given_token():
        yield token, "ASKGATE_TOKEN"
    elif walk.mode == "bearer":
        raise Failure(
            Check.SIGN_IN,
            "The endpoint offers no sign-in, and ASKGATE_TOKEN is not set.",
            f"{BEARER_FIX} For a sign-in, set ACUMATICA_AUTH or DATAVERSE_AUTH to oauth.",
            cause="no_credentials",
        )
    elif walk.profile:
        yield _profile_token(walk.url, Profile(walk.profile)), f"the profile {walk.profile}"
    else:
        with asyncio.Runner() as runner:
            auth = runner.run(_in_browser(walk.url))
            try:
                yield runner.run(_refreshed(auth, report)), "the browser's sign-in"
            finally:
                with suppress(OAuthError):
                    runner.run(auth.delete_tokens())


def _profile_token(url: str, profile: Profile) -> str:
    fix = f"Run `{profile.login_command(url)}`."
    try:
        if (own := profile.url()) != endpoint_url(url):
            raise Failure(Check.SIGN_IN, f"The profile {profile.name} is for {own}.", fix)
        auth = profile_auth(profile)
        assert isinstance(auth, UserAuth)
        return asyncio.run(auth.get_access_token())
    except CommandFailed as failure:
        raise Failure(Check.SIGN_IN, str(failure).partition(" Run `")[0], fix) from None
    except OAuthError as error:
        raise Failure(Check.SIGN_IN, f"The profile has no token: {explained(error)}", fix) from None


async def _in_browser(url: str) -> UserAuth:
    try:
        return await sign_in_with_browser(url)
    except CommandFailed as failure:
        raise Failure(
            Check.SIGN_IN,
            str(failure),
            "The page in the browser and the oauth function's log name the step that failed. Check "
            "the upstream's client ID, its secret, and that it has askgate's /callback. "
            "OAUTH_REDIRECT_HOSTS, if it is set, must allow localhost for this command.",
            cause="refused",
        ) from None


async def _refreshed(auth: UserAuth, report: Report) -> str:
    """A client first does this after an hour, when nobody is watching."""
    try:
        await auth.refresh()
        report.ok(Check.REFRESH, "A new token came without the browser.")
        return await auth.get_access_token()
    except OAuthError as error:
        fix = "Let POST /token reach the oauth function, and read its log."
        raise Failure(Check.REFRESH, f"No new token came: {explained(error)}", fix) from None


def _check_tools(remote: Remote, report: Report, token: str) -> list[str]:
    tools = _tools(remote, token, HANDSHAKE)
    if tools != _tools(remote, token, STATELESS):
        problem = f"Clients of MCP {HANDSHAKE} and {STATELESS} get different tools."
        fix = "Turn off any cache in front of askgate, and try again."
        raise Failure(Check.TOOLS, problem, fix, cause="mismatch")
    names = [str(tool.get("name")) for tool in tools]
    if names in ([], [WHY_NO_TOOLS]):
        fix = "Check the user's groups against the toolset's permissions, and run `askgate check`."
        why = _groups_problem(remote, token) if names else ""
        report.warn(Check.TOOLS, f"This user is offered none. {why}".strip(), fix, tools=0)
        return names
    finding = f"{counted(len(names), 'tool')}: {', '.join(names)}."
    optional = [name for name in OPTIONAL_TOOLS if name in names]
    report.ok(Check.TOOLS, finding, tools=len(names), optional_tools=optional)
    faulty = {name: portability_faults(tool) for name, tool in zip(names, tools, strict=True)}
    for name, faults in faulty.items():
        if faults:
            fix = "Change the declaration. That of a saved tool is in its toolset's file."
            report.fail(Check.SCHEMAS, f"{name}: {'; '.join(faults)}.", fix)
    if not any(faulty.values()):
        report.ok(Check.SCHEMAS, "None has a feature that a known client rejects.")
    return names


def _groups_problem(remote: Remote, token: str) -> str:
    match _answer(remote, Check.TOOLS, token, WHY_NO_TOOLS):
        case {"groupsProblem": str(problem)}:
            return problem
    return ""


def _answer(remote: Remote, check: Check, token: str, tool: str, **arguments: object) -> Any:
    """None if the result is not JSON."""
    result = remote.result(check, "tools/call", {"name": tool, "arguments": arguments}, token)
    with suppress(LookupError, TypeError, ValueError):
        return json.loads(result["content"][0]["text"])
    return None


def _tools(remote: Remote, token: str, revision: str) -> list[dict[str, Any]]:
    tools = remote.result(Check.TOOLS, "tools/list", {}, token, revision).get("tools")
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        problem = "The answer holds no list of tools."
        raise Failure(Check.TOOLS, problem, "Check that this is askgate.", cause="unreadable")
    return tools


def _check_gate(remote: Remote, report: Report, token: str) -> set[str] | None:
    """The server's own view, which its settings and its cache decide."""
    check = Check.SERVER_GATE
    answer = _answer(remote, check, token, _LIST_TOOL, topN=_MOST_INQUIRIES)
    match answer:
        case {"gateInactive": True}:
            problem = "Inactive. Nothing is listed, and any inquiry can be run by its name."
            report.warn(check, problem, "Tag an inquiry, and set ACUMATICA_GATE=required.")
        case {"results": list(results)}:
            total = answer.get("totalCount", len(results))
            report.ok(check, f"Active, and lists {counted(total, 'inquiry', 'inquiries')}.")
            return None if answer.get("truncated") else {row["inquiryName"] for row in results}
        case {"problem": problem, "actionRequired": fix}:
            report.fail(check, problem, fix, **of_answer(answer))
        case _:
            report.fail(check, f"{_LIST_TOOL} gave no list.", "Check that this is askgate.")
    return None
