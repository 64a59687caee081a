"""Opening the tables that a statement needs, as the caller, and reading them once or twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import combinations

from askgate import clock
from askgate.advice import sentences
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.filters import reparse
from askgate.odata.tree import joined
from askgate.results import Result
from askgate.tables.source import Catalogue, TableSource
from askgate_acumatica.books.dac.gate import open_books_table
from askgate_acumatica.books.dac.net_income import forget_net_income_account
from askgate_acumatica.books.statements.answering import ReadAgain, Statement
from askgate_acumatica.books.statements.forms import SUBLEDGERS
from askgate_acumatica.books.statements.queries import Queries
from askgate_acumatica.books.statements.request import StatementRequest, row_filters
from askgate_acumatica.books.statements.scope import BRANCHES, CALENDAR, LEDGERS
from askgate_acumatica.books.statements.views import Views, fields_named
from askgate_acumatica.books_access import why_no_books
from askgate_acumatica.system import AcumaticaContext
from askgate_sql.metrics.asking import open_dataset
from askgate_sql.metrics.model import Model
from askgate_sql.named_tables import naming_table
from askgate_sql.request import SqlRequest
from askgate_sql.tool import analyze

_MOST_CONTROL_ACCOUNTS = 25
_OF_THE_LEDGER = ("books_Account", "books_GLHistory")
_OF_SUBLEDGERS = {
    "books_ARHistory": "receivables",
    "books_APHistory": "payables",
    "books_INItemCostHist": "stock",
    "books_INSite": "stock",
}


async def make_statement(
    context: AcumaticaContext,
    catalogue: Catalogue,
    model: Model,
    request: StatementRequest,
    options: SqlRequest,
) -> Result:
    """`options` say how the rows are read and shown. Their SQL is ignored."""
    settings, form = context.system.settings, request.form
    is_reconciliation = request.statement == "reconciliation"
    for parts in [[form.part], *[list(SUBLEDGERS)] * is_reconciliation]:
        if refusal := why_no_books(settings, context.caller, *parts):
            raise refusal
    compared = [
        name for name in SUBLEDGERS if name in settings.acumatica_books and is_reconciliation
    ]
    if form.is_aging and not request.day and "ledger" in settings.acumatica_books:
        compared = [form.part]
    today = datetime.fromtimestamp(clock.now(), context.platform.settings.zone).date()
    reading = _Reading(context, catalogue, model, request, options, today, left_out=[])
    # A cursor may be of a statement that had to do without some of these comparisons.
    fewer = (
        c for n in range(len(compared)) for c in combinations(compared, n) if c or form.is_aging
    )
    others, every = list(fewer) if options.cursor else [], compared
    while True:
        try:
            return await reading.proved(compared)
        except Refusal as refusal:
            if refusal.code == Code.INVALID_CURSOR and others:
                compared = list(others.pop())
                missing = (name for name in every if name not in compared)
                reading.left_out = [
                    f"{name} with the ledger, for lack of a right." for name in missing
                ]
            elif (closed := _closed_by(refusal, request, compared)) and closed in compared:
                compared = [name for name in compared if name != closed]
                reading.left_out.append(f"{closed} with the ledger. {refusal.reason}")
            else:
                raise


def _closed_by(refusal: Refusal, request: StatementRequest, compared: Sequence[str]) -> str | None:
    """A clerk may see one subledger and not the ledger, or not the other subledgers."""
    table = refusal.details.get("table", "") if refusal.code == Code.ACCESS_DENIED else ""
    if request.form.is_aging:
        return request.form.part if table in _OF_THE_LEDGER else None
    return _OF_SUBLEDGERS.get(table) if len(compared) > 1 else None


@dataclass
class _Reading:
    context: AcumaticaContext
    catalogue: Catalogue
    model: Model
    request: StatementRequest
    options: SqlRequest
    today: date
    left_out: list[str]

    async def proved(self, subledgers: Sequence[str]) -> Result:
        """A cursor belongs to the first reading or the second, so there is never a third."""
        queries, options = Queries(self.request, subledgers), self.options
        fields = fields_named(f"{queries.tables()} {BRANCHES} {LEDGERS} {CALENDAR}")
        sources = await self._open(list(fields), subledgers)
        views = Views(self.model, sources, fields)
        tables = {source.name: source for source in sources.values()}
        as_text = options.output not in ("records", "table")
        first = Statement(
            self.context, self.request, self.today, queries, views, self.left_out, as_text
        )

        async def read(guide: Statement, options: SqlRequest) -> Result:
            arguments = {"asked": guide.asked, "reading": guide.reading}
            question = replace(options, sql=views.outline, tables=tables, arguments=arguments)
            try:
                return await analyze(self.context, self.catalogue, question, guide)
            except Refusal as refusal:
                if refusal.code == Code.MISLEADING_TOTAL:
                    refusal.details["tieOuts"] = guide.tie_outs
                    refusal.advice = sentences(
                        "Tell the user which test fails, and its likely causes. Only if they want "
                        'the unproven figures, repeat the call with accept "tie_out".'
                    )
                raise

        try:
            return await read(first, options)
        except ReadAgain:
            if not self.request.form.is_aging:
                forget_net_income_account(self.context)
            options = replace(options, cursor=None)
        except Refusal as refusal:
            if refusal.code != Code.INVALID_CURSOR:
                raise
        return await read(replace(first, reading=2), replace(options, max_age=0))

    async def _open(self, names: list[str], subledgers: Sequence[str]) -> dict[str, TableSource]:
        for_close = bool(self.options.max_age)
        filters = row_filters(self.request, self.today, for_close)
        if subledgers and self.request.form.is_aging and not for_close:
            filters["gl_history"] += await self._control_accounts(subledgers[0])
        sources = {}
        for name in names:
            if name not in self.model.datasets:
                problem = f"The model lacks the dataset {name}, which this statement needs."
                raise Refusal(Code.MISCONFIGURED, problem, "Tell the administrator.")
            source = await open_dataset(self.catalogue, self.model.datasets[name])
            own = reparse(filters[name], source.schema.kinds) if name in filters else None
            sources[name] = source.with_filter(joined("and", [source.filter, own]))
        return sources

    async def _control_accounts(self, subledger: str) -> str:
        """A further condition on the ledger's history, of which an aging needs only a few rows."""
        where = f"ControlAccountModule eq '{SUBLEDGERS[subledger].module}'"
        accounts = open_books_table(self.context, {"booksTable": "Account"}).where(where)
        with naming_table(accounts.name):
            deadline = self.context.deadline
            found = await accounts.records(["AccountID"], _MOST_CONTROL_ACCOUNTS, deadline)
        if found is None:
            return ""
        either = " or ".join(f"AccountID eq {each['AccountID']}" for each in found)
        return f" and ({either or 'AccountID eq null'})"
