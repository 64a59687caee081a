"""The feeds, the gate and each exposed inquiry, judged by the function's own rules."""

from collections.abc import Mapping

from askgate.advice import AdministratorTask
from askgate.errors import UpstreamFailure
from askgate_acumatica.inquiries.gate import Gate
from askgate_acumatica.inquiries.inquiry import Inquiry, join, why_unrunnable
from askgate_acumatica.inquiries.registry import feeds
from askgate_acumatica.inquiries.registry.model import Registry, assemble
from askgate_acumatica.inquiries.schema.metadata import Metadata
from askgate_acumatica.odata import Row
from askgate_cli.acumatica_setup import designs
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.erp_session import Session, told
from askgate_cli.doctor.facts import Facts, of_refusal
from askgate_cli.doctor.report import Report, counted

_WITHOUT = {
    feeds.INQUIRIES: "askgate cannot tell which inquiries are exposed",
    feeds.FIELDS: "columns have no descriptions or calculated flags",
    feeds.PARAMETERS: "parameters have no labels or defaults",
}
_WITHOUT_COLUMN = {
    **dict.fromkeys(("SortOrder", "IsActive"), "No column can be paired with its design."),
    "AggregateFunction": "Aggregates are not flagged, so a filter on one fails in Acumatica.",
    "SelectTop": "Answers do not say when Select Top limits an inquiry.",
    "GroupBy": "The aggregates of grouped inquiries are not all flagged.",
}
_NEED_NO_FEED = ("ACUMATICA_BOOKS", "ACUMATICA_ENTITIES")
_MOST_NAMED = 10


async def read_registry(
    session: Session, metadata: Metadata, settings: Mapping[str, str], report: Report
) -> Registry | None:
    """None if it is not known what is tagged."""
    # The books and the records need no feed, so a stack that offers them may do without.
    offers_more = any(settings.get(name, "").strip() for name in _NEED_NO_FEED)
    inquiries, fields, parameters = [
        await _rows(session, feed, metadata, offers_more, report) for feed in feeds.FEEDS
    ]
    if inquiries is None:
        return None
    try:
        # Both were read just now, so there is no older shape to compare with.
        return assemble(inquiries, fields or [], parameters or [], lambda title: "")
    except ValueError:
        problem = "Its LineNbr or SortOrder is not a whole number."
        name, fix = feeds.FIELDS.name, _import_fix(feeds.FIELDS)
        report.fail(Check.FEED.titled(name), problem, fix, feed=name, cause="unreadable")
        return None


async def _rows(
    session: Session, feed: feeds.Feed, metadata: Metadata, offers_more: bool, report: Report
) -> list[Row] | None:
    check = Check.FEED.titled(feed.name)
    try:
        rows = await session.feed(feed)
    except feeds.FeedUnreadable as unreadable:
        rights = "Give the role of askgate's users View Only rights on its screen."
        is_needed = feed is feeds.INQUIRIES and (unreadable.denied or not offers_more)
        note = report.fail if is_needed else report.warn
        problem = f"{unreadable} Without it, {_WITHOUT[feed]}."
        fix = rights if unreadable.denied else _import_fix(feed)
        note(check, problem, fix, feed=feed.name, cause="denied" if unreadable.denied else "absent")
        return None
    except UpstreamFailure as failure:
        fix = f"Check that the customization is published. {_import_fix(feed)}"
        report.fail(check, told(failure), fix, **of_refusal(failure) | {"feed": feed.name})
        return None

    declaration = metadata.find(feed.name)
    present = {column.name for column in declaration.columns} if declaration else set()
    (design,) = (design for design in designs.FEEDS if design.name == feed.name)
    if lacking := [caption for caption in design.captions if caption not in present]:
        effects = dict.fromkeys(
            _WITHOUT_COLUMN.get(c, "") for c in lacking if feed is not feeds.PARAMETERS
        )
        problem = " ".join([f"It lacks {', '.join(lacking)}.", *filter(None, effects)])
        report.warn(check, problem, _import_fix(feed), feed=feed.name, missing_fields=lacking)
    else:
        finding = f"{counted(len(rows), 'row')}, with every column that askgate reads."
        report.ok(check, finding, feed=feed.name)
    return rows


def _import_fix(feed: feeds.Feed) -> str:
    return f"Import {feed.name}.xml from `askgate acumatica-setup`."


def check_gate(gate: Gate, metadata: Metadata, listed: set[str] | None, report: Report) -> None:
    exposed = gate.exposed()
    if gate.registry is None:
        report.skip(Check.GATE, "What is tagged could not be read.")
        return
    if not exposed:
        report.warn(
            Check.GATE,
            "No inquiry is tagged. Until one has been, any can be run by its name, unless "
            "ACUMATICA_GATE=required.",
            "Tick Exposed to MCP and Expose via OData on Generic Inquiry (SM208000).",
            inquiries=0,
        )
    else:
        finding = f"{counted(len(exposed), 'inquiry is', 'inquiries are')} exposed."
        report.ok(Check.GATE, finding, inquiries=len(exposed))
    if listed is None:
        return
    # Whether the server lists those with parameters depends on a setting that is not known here.
    due = {t for t in exposed if not why_unrunnable(t, gate.registry[t], metadata.find(t), False)}
    if differing := sorted((due - listed) | (listed - set(exposed))):
        report.warn(
            Check.SERVER_LIST,
            f"It disagrees with the tags about {_named(differing)}.",
            "Call acumatica_clear_cache. If that does not help, the server reads another tenant.",
        )
    elif unlisted := sorted(set(exposed) - listed):
        broken = [
            t for t in unlisted if why_unrunnable(t, gate.registry[t], metadata.find(t), True)
        ]
        reasons = {
            "ACUMATICA_GI_PARAMETERS is off, which leaves out": sorted({*unlisted} - {*broken}),
            "These cannot be run, as is said below:": broken,
        }
        why = " ".join(
            f"{reason} {_named(titles)}." for reason, titles in reasons.items() if titles
        )
        report.ok(Check.SERVER_LIST, f"It has {len(listed)} of those {len(exposed)}. {why}")


def _named(titles: list[str]) -> str:
    return ", ".join(titles[:_MOST_NAMED]) + ", ..." * (len(titles) > _MOST_NAMED)


def check_inquiries(gate: Gate, metadata: Metadata, report: Report) -> list[Inquiry]:
    """Return those that can be run. No request is made, however many there are."""
    runnable = []
    registry = gate.registry or {}
    titles = sorted(gate.exposed(), key=str.casefold)
    if titles:
        report.heading("Exposed inquiries")
    designed = any(listing.design is not None for listing in registry.values())
    for title in titles:
        listing, declaration = registry[title], metadata.find(title)
        check = Check.INQUIRY.titled(title)
        if refusal := why_unrunnable(title, listing, declaration, parameters_on=True):
            tasks = (each.task for each in refusal.advice if isinstance(each, AdministratorTask))
            report.fail(check, refusal.problem, " ".join(tasks), code=refusal.code)
            continue
        assert declaration is not None
        runnable.append(inquiry := join(title, listing, declaration))
        facts: Facts = {
            "declares_dates": declaration.tells_dates,
            "columns": len(inquiry.columns),
            "unmatched_columns": sum(column.design is None for column in inquiry.columns),
            "parameters": len(inquiry.parameters),
        }
        if not inquiry.unaligned:
            report.ok(check, "Its columns align with its design.", **facts)
        elif not designed:
            why = f"It cannot be aligned until {feeds.FIELDS.name} is mended."
            report.skip(check, why, **facts)
        else:
            captions = ", ".join(inquiry.to_caption)
            problem = "Some descriptions and calculated flags are withheld."
            mend = f" columnsToCaption: {captions}." if captions else ""
            report.warn(check, problem + mend, inquiry.unaligned, **facts | {"cause": "unaligned"})
    return runnable
