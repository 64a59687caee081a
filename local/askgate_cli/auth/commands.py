"""`askgate auth ...` and `askgate mcp`. Each imports what it needs, so that --help is quick."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from askgate_cli.auth import CommandFailed

auth = typer.Typer(no_args_is_help=True, help="Sign in, sign out, or end a user's access.")

ProfileName = Annotated[str, typer.Option(help="The name under which the sign-in is kept.")]
_DEFAULT_PROFILE = "default"


@auth.command()
def login(
    url: Annotated[str, typer.Argument(help="An MCP endpoint, such as https://HOST/mcp.")],
    profile: ProfileName = _DEFAULT_PROFILE,
) -> None:
    """Sign in through the browser, and keep the sign-in for `askgate mcp`."""
    from askgate_cli.auth.profiles import Profile
    from askgate_cli.auth.sign_in import sign_in_profile

    with _reported():
        chosen = Profile(profile)
        url = asyncio.run(sign_in_profile(chosen, url))
    typer.echo(f"Profile {profile} is set up for {url}, in {chosen.folder}.")


@auth.command()
def logout(profile: ProfileName = _DEFAULT_PROFILE) -> None:
    """Revoke a profile's tokens, and delete the profile."""
    from askgate_cli.auth.profiles import Profile
    from askgate_cli.auth.sign_in import sign_out_profile

    with _reported():
        revoked = asyncio.run(sign_out_profile(Profile(profile)))
    tokens = "Its tokens are revoked." if revoked else "The server revoked no tokens."
    typer.echo(f"Profile {profile} is deleted. {tokens}")


@auth.command()
def revoke(
    user: Annotated[
        str | None, typer.Argument(help="The `user` of the audit log, or an email address.")
    ] = None,
    everyone: Annotated[
        bool, typer.Option("--everyone", help="Every user, as after restoring a backup.")
    ] = False,
    stack: Annotated[str, typer.Option(help="The CloudFormation stack.")] = "askgate",
    table: Annotated[
        str | None,
        typer.Option(envvar="SIGN_IN_TABLE", help="The sign-in table, instead of --stack."),
    ] = None,
    region: Annotated[str | None, typer.Option(help="The stack's AWS region.")] = None,
) -> None:
    """Sign a user out of every client at once. Runs with your AWS credentials."""
    from askgate_cli.auth.revocation import revoke_user

    if everyone == (user is not None):
        raise typer.BadParameter("Give either a user or --everyone.")
    with _reported():
        for grant in revoke_user(user, stack=stack, table=table, region=region):
            typer.echo(f"Ended the access of {grant.user} to {grant.family}.")
    if everyone:
        typer.echo("Nobody is signed in now. Clients stay registered.")


def mcp(profile: ProfileName = _DEFAULT_PROFILE) -> None:
    """Serve a profile's endpoint on stdio. ASKGATE_TOKEN overrides the profile's token."""
    from askgate_cli.auth.bridge import run_bridge
    from askgate_cli.auth.profiles import Profile

    with _reported():
        asyncio.run(run_bridge(Profile(profile)))


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except CommandFailed as failure:
        typer.echo(str(failure), err=True)
        raise typer.Exit(1) from None
