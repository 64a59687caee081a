"""The designs of some inquiries, read from Acumatica as the function would read them."""

from collections.abc import Sequence

from askgate.auth.acumatica_access import inquiries_root
from askgate.auth.acumatica_licence import AcumaticaUpstream
from askgate.errors import Refusal, Unauthenticated
from askgate.tables.schema import Schema
from askgate_acumatica.inquiries.gate import Gate
from askgate_acumatica.inquiries.inquiry import Inquiry
from askgate_acumatica.inquiries.masks import masked_columns
from askgate_acumatica.inquiries.schema.column_roles import schema_of
from askgate_acumatica.inquiries.schema.metadata import Metadata
from askgate_cli.auth import CommandFailed
from askgate_cli.check import configured_masker
from askgate_cli.doctor.erp import Instance
from askgate_cli.doctor.erp_session import Session
from askgate_cli.doctor.erp_sign_in import acumatica_token
from askgate_cli.doctor.exposure import read_registry
from askgate_cli.doctor.report import Failure, Report
from askgate_cli.doctor.saved_queries import open_inquiry, told_in_full


async def read_designs(instance: Instance, names: Sequence[str]) -> list[tuple[Inquiry, Schema]]:
    credentials, upstream, report = (
        instance.credentials,
        AcumaticaUpstream(),
        Report(lambda _: None),
    )
    if not credentials.token and not (credentials.client_id and credentials.client_secret):
        raise CommandFailed(credentials.how_to_complete)
    try:
        async with acumatica_token(upstream, instance.url, credentials, report) as token:
            session = Session(upstream, inquiries_root(instance.url, instance.tenant), token)
            metadata = Metadata(await session.metadata())
            gate = Gate(
                await read_registry(session, metadata, instance.settings, report), instance.canary
            )
            inquiries = {(each := open_inquiry(gate, metadata, name)).name: each for name in names}
    except Failure as failure:
        raise CommandFailed(f"{failure.problem} {failure.fix}") from None
    except Refusal as refusal:
        raise CommandFailed(told_in_full(refusal)) from None
    except (Unauthenticated, ValueError):
        raise CommandFailed(
            "Acumatica gave no inquiries. Run `askgate doctor --acumatica`."
        ) from None
    masker = configured_masker(instance.settings)
    return [
        (each, schema_of(each.columns, masked_columns(each, masker).__contains__))
        for each in inquiries.values()
    ]
