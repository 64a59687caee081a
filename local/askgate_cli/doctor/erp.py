"""The Acumatica side: who the operator is, the tenant, the canary, and what lies behind them."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from askgate.auth.acumatica_access import inquiries_root
from askgate.auth.acumatica_licence import AcumaticaUpstream
from askgate.errors import Unauthenticated, UpstreamFailure
from askgate.upstream import Request, Upstream
from askgate_acumatica.inquiries.gate import Gate
from askgate_acumatica.inquiries.schema.metadata import Metadata
from askgate_acumatica.odata import Rejected, Source
from askgate_cli.acumatica_tenant import tenant_conflict
from askgate_cli.doctor.books import check_books
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.configuration import CANARY, TENANT, URL, Configuration
from askgate_cli.doctor.entities import check_entities
from askgate_cli.doctor.erp_session import Session, step_deadline, told
from askgate_cli.doctor.erp_sign_in import Credentials, acumatica_token
from askgate_cli.doctor.exposure import check_gate, check_inquiries, read_registry
from askgate_cli.doctor.facts import of_refusal
from askgate_cli.doctor.metrics import check_model_before_deploy
from askgate_cli.doctor.parameter_trial import Trial, check_parameters
from askgate_cli.doctor.report import Failure, Report, counted
from askgate_cli.doctor.saved_queries import check_saved_queries
from askgate_cli.doctor.speed import check_count, check_speed
from askgate_cli.doctor.traits import note_release

_REACH_FIX = "Check ACUMATICA_URL, and that Acumatica is up and can be reached from here."


@dataclass(frozen=True)
class Instance:
    url: str
    tenant: str
    canary: str
    credentials: Credentials
    configuration: Configuration

    @property
    def settings(self) -> dict[str, str]:
        checked = {URL: self.url, TENANT: self.tenant, CANARY: self.canary}
        return {**self.configuration.variables, **checked}


@dataclass(frozen=True)
class Choices:
    """What the operator chose to have checked. `toolsets` is None where there is no folder."""

    trial: Trial
    timing: bool
    toolsets: Path | None


async def check_erp(
    instance: Instance, choices: Choices, listed: set[str] | None, report: Report
) -> None:
    """`listed` is what the server lists, if that is known."""
    upstream, settings = AcumaticaUpstream(), instance.settings
    if report.is_for_file:
        await note_release(upstream, instance.url, report)
    try:
        async with acumatica_token(upstream, instance.url, instance.credentials, report) as token:
            own_tenant = await _check_user(upstream, instance, token, report)
            session = Session(upstream, inquiries_root(instance.url, instance.tenant), token)
            metadata = await _check_tenant(session, instance, own_tenant, report)
            _check_own_tenant(instance, own_tenant, report)
            await _check_canary(session, instance.canary, report)
            gate = Gate(await read_registry(session, metadata, settings, report), instance.canary)
            check_gate(gate, metadata, listed, report)
            await check_parameters(session, gate, metadata, choices.trial, report)
            inquiries = check_inquiries(gate, metadata, report)
            if choices.toolsets:
                await check_saved_queries(
                    session, gate, metadata, choices.toolsets, settings, report
                )
            if inquiries:
                report.heading("Reading")
                counts = await check_count(session, inquiries, report)
                if choices.timing:
                    await check_speed(session, inquiries, counts, report)
            await check_entities(session, settings, report)
            await check_books(session, settings, token, choices.toolsets, report)
            if choices.toolsets:
                trial = (settings, token, choices.toolsets, report)
                await asyncio.to_thread(check_model_before_deploy, *trial)
    except Unauthenticated:
        fix = "Get a new token with the scopes api and openid. One lasts an hour."
        problem = "Acumatica does not accept the token."
        raise Failure(Check.ACUMATICA_SIGN_IN, problem, fix, status=401) from None
    except UpstreamFailure as failure:
        raise Failure(Check.ACUMATICA, told(failure), _REACH_FIX, **of_refusal(failure)) from None


async def _check_user(upstream: Upstream, instance: Instance, token: str, report: Report) -> str:
    """Return the tenant that the token belongs to."""
    request = Request("GET", f"{instance.url}/identity/connect/userinfo")
    reply = await upstream.send(request, step_deadline(), token)
    if reply.status in (401, 403):
        raise Unauthenticated
    match reply.json() if reply.status == 200 else None:
        case {"sub": str(subject)}:
            finding = f"You are {subject}. What follows holds for this user's rights."
            report.ok(Check.ACUMATICA_SIGN_IN, finding)
            return subject.rpartition("@")[2]
    raise reply.unusable()


async def _check_tenant(
    session: Session, instance: Instance, own_tenant: str, report: Report
) -> Metadata:
    try:
        metadata = Metadata(await session.metadata())
    except (Rejected, Unauthenticated) as error:
        if isinstance(error, Rejected) and error.status not in (403, 404):
            raise
        raise Failure(
            Check.TENANT,
            f"Acumatica serves you no inquiries for the tenant '{instance.tenant}'.",
            f"Set ACUMATICA_TENANT to the tenant's login name. You signed in to '{own_tenant}'. "
            "The token needs the scope api, and Acumatica must be 2024 R2 or later.",
            status=error.status if isinstance(error, Rejected) else 401,
        ) from None
    except ValueError:
        problem = "What came as $metadata is something else."
        raise Failure(Check.TENANT, problem, _REACH_FIX, cause="unreadable") from None
    served = counted(len(metadata.names), "inquiry", "inquiries")
    finding = f"'{instance.tenant}' serves {served} over OData."
    report.ok(Check.TENANT, finding, inquiries=len(metadata.names))
    return metadata


def _check_own_tenant(instance: Instance, own_tenant: str, report: Report) -> None:
    """Acumatica serves the inquiries of the URL's tenant, whichever the token is of."""
    fix = "Register the application in the tenant that askgate reads, or correct ACUMATICA_TENANT."
    if conflict := tenant_conflict(instance.credentials.client_id, instance.tenant):
        report.fail(Check.CLIENT_ID, conflict, fix)
    elif own_tenant.casefold() != instance.tenant.casefold():
        problem = f"Your token is of the tenant '{own_tenant}', and not of '{instance.tenant}'."
        report.warn(Check.CLIENT_ID, problem, fix)


async def _check_canary(session: Session, canary: str, report: Report) -> None:
    try:
        await session.has_rows(Source.entity_set(canary))
    except UpstreamFailure as failure:
        status = failure.status if isinstance(failure, Rejected) else None
        if status == 403:
            problem = f"You may not read {canary}, so askgate would not let you in."
            fix = "Give one of your roles View Only rights on its screen."
        elif status == 404:
            problem = f"There is no {canary}, so nobody can sign in to askgate."
            fix = "Import MCPAccess.xml (`askgate acumatica-setup`), or set ACUMATICA_CANARY_GI."
        else:
            problem, fix = told(failure), f"Open {canary} in Acumatica, and see that it runs."
        report.fail(Check.CANARY, problem, fix, **of_refusal(failure))
    else:
        report.ok(Check.CANARY, f"You may read {canary}.")
