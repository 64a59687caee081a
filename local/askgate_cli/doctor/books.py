"""The books: each table and field as the signed-in user, and then the statements' tie-outs."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from askgate.auth.scopes import books_parts
from askgate.codes import Code
from askgate_acumatica.books.dac.tables import TABLES, DacTable
from askgate_acumatica.books.statements.forms import FORMS
from askgate_acumatica.books.statements.summary import has_failed
from askgate_acumatica.books_access import tables_of
from askgate_acumatica.odata import OData, Rejected, Source
from askgate_acumatica.settings import dac_root
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.erp_session import Session, step_deadline, told
from askgate_cli.doctor.facts import Facts, of_answer, of_refusal
from askgate_cli.doctor.metrics import Body, local_function
from askgate_cli.doctor.report import Failure, Report, counted
from askgate_cli.doctor.traits import note_pages

_LONG_TABLES = ("GLTran", "ARRegister", "APRegister", "ARTran", "INItemCostHist")
_ROLE = (
    "Some instances also demand the role OData4 User. It may widen what a user can read, so "
    "grant it only if that right is not enough."
)


async def check_books(
    session: Session,
    settings: Mapping[str, str],
    token: str,
    folder: Path | None,
    report: Report,
) -> None:
    entries = (entry.strip() for entry in settings.get("ACUMATICA_BOOKS", "").split(","))
    try:
        parts = books_parts(tuple(filter(None, entries)))
    except ValueError as error:
        problem = f"In ACUMATICA_BOOKS, {error}."
        raise Failure(Check.BOOKS, problem, "Correct it.", cause="invalid_setting") from None
    report.heading("The books")
    if not parts:
        why = "The books were not checked, because they are off. ACUMATICA_BOOKS turns them on."
        report.skip(Check.BOOKS, why)
        return
    report.note(Check.BOOKS, books=parts)
    odata = OData(session.send, dac_root(settings["ACUMATICA_URL"], settings["ACUMATICA_TENANT"]))
    for table in (TABLES[name.lower()] for name in tables_of(parts)):
        await _try_table(odata, table, report)
        if report.is_for_file and table.name in _LONG_TABLES:
            await note_pages(odata, table, report)

    def try_statements() -> None:
        with local_function(settings, token, folder, "acumatica_statement") as ask:
            for statement in _statements(parts):
                _try_statement(ask, statement, report)

    await asyncio.to_thread(try_statements)


async def _try_table(odata: OData, table: DacTable, report: Report) -> None:
    """All fields at once, and one by one only if that fails, so that each fault is named."""

    async def why_not(names: Sequence[str], linked: bool = True) -> Rejected | None:
        links = {n: table.navigations[n] for n in names if linked and n in table.navigations}
        options = {
            "$select": ",".join(n for n in names if n not in links) or table.keys.split()[0],
            "$expand": ",".join(f"{way}($select={field})" for way, field in links.values()),
        }
        try:
            await odata.rows(Source.entity_set(table.entity_set), options, 1, step_deadline())
        except Rejected as rejected:
            return rejected
        return None

    check = Check.TABLE.titled(f"Table {table.name}")
    fields = [column.name for column in table.columns.values() if not column.calculated]
    facts: Facts = {"table": table.name}
    faults = {}
    if await why_not(fields):
        if whole := await why_not(table.keys.split()[:1]):
            right = f"Give one of your roles View Only on {table.form}. {_ROLE}"
            fix = right if whole.status == 403 else "Turn off the part of the books that needs it."
            problem = f"You cannot read {table.entity_set}. {told(whole)}"
            report.fail(check, problem, fix, **facts | of_refusal(whole))
            return
        for name in fields:
            fault = await why_not([name])
            if fault and (name not in table.navigations or await why_not([name], linked=False)):
                faults[name] = fault
            elif fault:
                facts["plain_ids"] = [*facts.get("plain_ids", ()), name]
    for name, fault in faults.items():
        fix = "Get the right to this field. If it does not exist, turn off that part of the books."
        problem = f"You cannot read its field {name}. {told(fault)}"
        report.fail(check, problem, fix, **facts | of_refusal(fault) | {"missing_fields": [name]})
    if not faults:
        report.ok(check, f"You may read its {counted(len(fields), 'field')}.", **facts)


def _statements(parts: Sequence[str]) -> Iterator[str]:
    has_subledger = bool({"receivables", "payables", "stock"} & {*parts})
    for name, form in FORMS.items():
        if form.part in parts and (has_subledger or name != "reconciliation"):
            yield name


def _try_statement(ask: Callable[..., Body], statement: str, report: Report) -> None:
    answer, check = ask(statement=statement), Check.STATEMENT.titled(statement)
    facts = of_answer(answer) | _of_tie_outs(answer.get("tieOuts", ())) | {"statement": statement}
    if answer.get("error") == Code.MISLEADING_TOTAL:
        warning = answer["warnings"][0]
        report.fail(check, warning["problem"], warning["remedy"].partition(". ")[2], **facts)
        return
    if "error" in answer:
        report.fail(check, answer["problem"], answer.get("actionRequired", ""), **facts)
        return
    agreed = counted(
        sum(each["agrees"] for each in answer["tieOuts"]), "tie-out agrees", "tie-outs agree"
    )
    totals = ", ".join(f"{name} {amount:,}" for name, amount in answer.get("totals", {}).items())
    compare = f" Compare {totals} {answer['currency']} with {FORMS[statement].report}."
    report.ok(check, f"For {answer['periods']}, {agreed}.{compare if totals else ''}", **facts)
    for finding in (each for each in answer["tieOuts"] if not each["agrees"] and not totals):
        problem = f"{finding['name']}: no, they differ by {finding['difference']:,}."
        fix = "Ask for the reconciliation, which lists the causes."
        report.warn(check, problem, fix, statement=statement, differed=_names([finding]))


def _of_tie_outs(tie_outs: Sequence[Body]) -> Facts:
    """One that `differed` is a finding about the books. One that `failed` withholds the figures."""
    return {
        "agreed": _names(each for each in tie_outs if each["agrees"]),
        "failed": _names(filter(has_failed, tie_outs)),
        "differed": _names(each for each in tie_outs if each.get("finding")),
    }


def _names(tie_outs: Iterable[Body]) -> list[str]:
    """Without the periods that some have in brackets."""
    return list(dict.fromkeys(each["name"].partition(" (")[0] for each in tie_outs))
