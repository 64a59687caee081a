"""One run: settles what was asked, then makes the checks in order."""

import asyncio
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from askgate.auth.acumatica_access import DEFAULT_CANARY
from askgate.auth.audiences import Audience
from askgate.settings import acumatica_instance
from askgate_cli.auth import CommandFailed
from askgate_cli.auth.profiles import Profile
from askgate_cli.auth.sign_in import endpoint_url, given_token
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.configuration import CANARY, CLIENT_ID, TENANT, URL, Configuration
from askgate_cli.doctor.endpoint import Walk, check_endpoint
from askgate_cli.doctor.erp import Choices, Instance, check_erp
from askgate_cli.doctor.erp_sign_in import Credentials
from askgate_cli.doctor.report import Failure, Report
from askgate_cli.doctor.traits import note_settings


@dataclass(frozen=True)
class Examination:
    walk: Walk | None
    instance: Instance | None
    choices: Choices

    def run(self, report: Report) -> None:
        if self.walk:
            report.heading(self.walk.url)
            try:
                check_endpoint(self.walk, self.choices.toolsets, report)
            except Failure as failure:
                report.stopped_by(failure)
        if self.instance:
            report.heading(f"Acumatica at {self.instance.url}")
            _tell_origin(self.instance.configuration, report)
            note_settings(self.instance.configuration.variables, report)
            listed = self.walk.listed if self.walk else None
            try:
                asyncio.run(check_erp(self._signed(self.instance), self.choices, listed, report))
            except Failure as failure:
                report.stopped_by(failure)
        report.summary()

    def _signed(self, instance: Instance) -> Instance:
        credentials = instance.credentials
        if credentials.token:
            return instance
        # The endpoint may stand before another Acumatica than the one that the file names.
        is_named = not instance.configuration.is_url_from_file
        if is_named and self._takes_acumatica_tokens() and (token := given_token()):
            return replace(instance, credentials=replace(credentials, token=token))
        if credentials.client_id and credentials.client_secret:
            return instance
        raise Failure(
            Check.ACUMATICA_SIGN_IN,
            "There is no way to sign in. askgate's own tokens do not open Acumatica.",
            credentials.how_to_complete,
            cause="no_credentials",
        )

    def _takes_acumatica_tokens(self) -> bool:
        """Any other endpoint's token belongs to another system, and must not go to Acumatica."""
        if not self.walk or self.walk.mode != "bearer":
            return False
        resource = Audience.at(urlsplit(self.walk.url).path)
        return resource is not None and resource.family == "acumatica"


def _tell_origin(configuration: Configuration, report: Report) -> None:
    report.remark(configuration.origin)
    if configuration.fault:
        fix = "Correct the file. Until then, none of its settings is checked."
        report.warn(Check.SETTINGS, configuration.fault, fix, cause="unreadable")


def planned_walk(
    url: str | None, profile: str | None, sign_in: bool, ask_gate: bool
) -> Walk | None:
    stored = Profile(profile) if profile else None
    url = url or (stored.url() if stored else None)
    if url is None:
        return None
    given_token()  # A bad one is refused before anything is sent.
    # Clients lower the host's case as this does, but keep a final slash.
    typed = endpoint_url(url) + "/" * url.strip().endswith("/")
    return Walk(typed, profile, sign_in, ask_gate)


def planned_instance(configuration: Configuration, port: int) -> Instance:
    def setting(name: str) -> str:
        return configuration.variables.get(name, "").strip()

    if not setting(URL) or not setting(TENANT):
        raise CommandFailed(
            "Give --acumatica-url and --tenant, or set ACUMATICA_URL and ACUMATICA_TENANT, or "
            f"save both with `askgate init`. {configuration.origin}"
        )
    try:
        url = acumatica_instance(setting(URL))
    except ValueError as error:
        raise CommandFailed(f"Acumatica's URL {error}. {configuration.origin}") from None
    token = setting("ACUMATICA_TOKEN").removeprefix("Bearer ")
    if not (token.isascii() and token.isprintable()):
        raise CommandFailed("ACUMATICA_TOKEN has characters that no token has.")
    credentials = Credentials(setting(CLIENT_ID), port, setting("ACUMATICA_CLIENT_SECRET"), token)
    canary = setting(CANARY) or DEFAULT_CANARY
    return Instance(url, setting(TENANT), canary, credentials, configuration)
