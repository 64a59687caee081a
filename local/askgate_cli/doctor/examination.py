"""One run: settles what was asked, then makes the checks in order."""

import asyncio
import os
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from askgate.auth.acumatica_access import DEFAULT_CANARY
from askgate.auth.audiences import Audience
from askgate.settings import acumatica_instance
from askgate_cli.auth import CommandFailed
from askgate_cli.auth.profiles import Profile
from askgate_cli.auth.sign_in import endpoint_url, given_token
from askgate_cli.doctor.checks import Check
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
            note_settings(report)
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
        if self._takes_acumatica_tokens() and (token := given_token()):
            return replace(instance, credentials=replace(credentials, token=token))
        if credentials.client_id and credentials.client_secret:
            return instance
        raise Failure(
            Check.ACUMATICA_SIGN_IN,
            "There is no way to sign in. askgate's own tokens do not open Acumatica.",
            "Set ACUMATICA_CLIENT_ID and ACUMATICA_CLIENT_SECRET to sign in through the browser, "
            "or put an Acumatica access token in ACUMATICA_TOKEN.",
            cause="no_credentials",
        )

    def _takes_acumatica_tokens(self) -> bool:
        """Any other endpoint's token belongs to another system, and must not go to Acumatica."""
        if not self.walk or self.walk.mode != "bearer":
            return False
        resource = Audience.at(urlsplit(self.walk.url).path)
        return resource is not None and resource.family == "acumatica"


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


def planned_instance(url: str, tenant: str, canary: str, client_id: str, port: int) -> Instance:
    if not url.strip() or not tenant.strip():
        raise CommandFailed(
            "--acumatica needs --acumatica-url and --tenant, or ACUMATICA_URL and ACUMATICA_TENANT."
        )
    try:
        url = acumatica_instance(url.strip())
    except ValueError as error:
        raise CommandFailed(f"Acumatica's URL {error}.") from None
    token = os.environ.get("ACUMATICA_TOKEN", "").strip().removeprefix("Bearer ")
    if not (token.isascii() and token.isprintable()):
        raise CommandFailed("ACUMATICA_TOKEN has characters that no token has.")
    secret = os.environ.get("ACUMATICA_CLIENT_SECRET", "").strip()
    credentials = Credentials(client_id.strip(), port, secret, token)
    return Instance(url, tenant.strip(), canary.strip() or DEFAULT_CANARY, credentials)
