"""How long each inquiry takes to read, and whether Acumatica counts rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from time import monotonic

from askgate.codes import Code
from askgate.errors import UpstreamFailure
from askgate.tables.offsets import TRUSTED_PAGE
from askgate_acumatica.inquiries.inquiry import Inquiry
from askgate_acumatica.inquiries.parameters import bind
from askgate_acumatica.inquiries.query import Query
from askgate_acumatica.odata import Rejected
from askgate_acumatica.settings import AcumaticaSettings
from askgate_cli.doctor.checks import Check, TitledCheck
from askgate_cli.doctor.erp_session import Session, told
from askgate_cli.doctor.facts import Facts, of_refusal, roughly
from askgate_cli.doctor.report import Report, counted
from askgate_sql.scans.page_sizer import FIRST_PAGE, LARGEST_PAGE
from askgate_sql.scans.reader import MAX_ROWS
from askgate_sql.scans.scan import MAX_SECONDS

_PAGES = (TRUSTED_PAGE, FIRST_PAGE, 10 * FIRST_PAGE)
# A larger page is asked for only if it should come within this time.
_PAGE_SECONDS = 15
# Of a call's 25 seconds, a scan can count on this many.
_CALL_SECONDS = 15
_SIZES = (*(digit * 10**power for power in range(2, 6) for digit in (1, 2, 5)), MAX_ROWS)
_PER_MINUTE: int = AcumaticaSettings.model_fields["acumatica_max_per_minute"].default
_COUNT_TRIES = 3
_FASTER = (
    "Ask with filters, or expose a grouped inquiry for totals. Fewer formulas, joins and sort "
    "columns make an inquiry faster."
)


@dataclass(frozen=True)
class _Page:
    """One timed request."""

    asked: int
    rows: int
    seconds: float
    has_next_link: bool


@dataclass(frozen=True)
class _Size:
    """Bounds on the number of rows. `most` is None where no upper one was found."""

    least: int
    most: int | None

    def __str__(self) -> str:
        if self.most is None:
            return f"at least {counted(self.least, 'row')}"
        exact = self.least == self.most
        return counted(self.least, "row") if exact else f"{self.least:,} to {self.most:,} rows"


def _at_defaults(inquiry: Inquiry) -> Query | None:
    """None if the inquiry cannot run without a value from its caller."""
    if any(parameter.required for parameter in inquiry.parameters):
        return None
    return Query(inquiry, binding=bind(inquiry.parameters, {}) if inquiry.function else None)


async def check_count(session: Session, inquiries: Sequence[Inquiry], report: Report) -> bool:
    """Whether counts can be trusted. The last row must be where the count says."""
    plain = [Query(each) for each in inquiries if not each.function and not each.select_top]
    why_not = "No exposed inquiry without parameters has rows to count."
    facts: Facts = {}
    for query in plain[:_COUNT_TRIES]:
        name = query.inquiry.name
        try:
            page = await session.rows(query, top=2, count=True)
            if page.total is None:
                why_not = f"Acumatica gives no count for {name}, as releases before 2026 R2 do not."
                facts = {"counts_rows": False}
                break
            last = await session.rows(query, top=2, skip=max(page.total - 1, 0))
        except UpstreamFailure as failure:
            why_not = f"Counting {name} failed. {told(failure)}"
            facts = of_refusal(failure)
            continue
        if len(last.rows) != min(page.total, 1):
            problem = (
                f"Acumatica counts {counted(page.total, 'row')} in {name}, but it ends elsewhere."
            )
            fix = "Keep ACUMATICA_GI_COUNT off, unless rows were just added."
            report.warn(Check.COUNT, problem, fix, counts_rows=False, cause="mismatch")
            return False
        if page.total > 2:
            finding = f"Acumatica rightly counts {page.total:,} rows in {name}."
            report.ok(
                Check.COUNT, f"{finding} ACUMATICA_GI_COUNT may be turned on.", counts_rows=True
            )
            return True
    report.skip(Check.COUNT, f"{why_not} Keep ACUMATICA_GI_COUNT off.", **facts)
    return False


async def check_speed(
    session: Session, inquiries: Sequence[Inquiry], counts: bool, report: Report
) -> None:
    for inquiry in inquiries:
        if (query := _at_defaults(inquiry)) is None:
            check = Check.SPEED.titled(f"Speed of {inquiry.name}")
            report.skip(check, "It needs values for its parameters.")
            continue
        at_defaults = " at its defaults" if query.binding else ""
        check = Check.SPEED.titled(f"Speed of {inquiry.name}{at_defaults}")
        try:
            pages = await _timed_pages(session, query)
            size = await _size(session, query, pages[-1], counts and not inquiry.select_top)
        except UpstreamFailure as failure:
            if failure.code == Code.UPSTREAM_THROTTLED:
                why = f"{told(failure)} The rest were left out, to spare it."
                report.skip(Check.SPEED, why, code=failure.code)
                return
            _report_failure(check, failure, report)
        else:
            _report_speed(check, pages, size, report)


async def _timed_pages(session: Session, query: Query) -> list[_Page]:
    """Ever larger pages, since the difference tells a request's own cost from that of a row."""
    pages: list[_Page] = []
    for asked in _PAGES:
        too_slow = len(pages) > 1 and _seconds_for(asked, pages, asked) > _PAGE_SECONDS
        if too_slow or (pages and _is_short(pages[-1])):
            break
        started = monotonic()
        try:
            page = await session.rows(query, top=asked)
        except UpstreamFailure as failure:
            if pages and failure.code in (Code.UPSTREAM_TIMEOUT, Code.UPSTREAM_REPLY_TOO_LARGE):
                break
            raise
        pages.append(_Page(asked, len(page.rows), monotonic() - started, page.more))
    return pages


def _is_short(page: _Page) -> bool:
    return page.rows < page.asked


async def _size(session: Session, query: Query, longest: _Page, counts: bool) -> _Size:
    async def has_more_than(rows: int) -> bool:
        return bool((await session.rows(query, top=1, skip=rows)).rows)

    least, most = longest.rows, None
    try:
        # A short page may have been capped.
        if _is_short(longest) and not (least and await has_more_than(least)):
            return _Size(least, least)
        if counts and (total := (await session.rows(query, top=1, count=True)).total):
            return _Size(total, total)
        sizes = [size for size in _SIZES if size > least]
        while sizes:
            middle = len(sizes) // 2
            if await has_more_than(sizes[middle]):
                least, sizes = sizes[middle] + 1, sizes[middle + 1 :]
            else:
                most, sizes = sizes[middle], sizes[:middle]
    except UpstreamFailure as failure:
        if failure.code != Code.UPSTREAM_TIMEOUT:
            raise
    return _Size(least, most)


def _seconds_for(rows: int, pages: Sequence[_Page], page_size: int) -> float:
    """The time to read so many rows, from a straight line through the first and last page."""
    first, last = pages[0], pages[-1]
    per_row = average = last.seconds / max(last.rows, 1)
    if last.rows >= 2 * first.rows > 0:
        slope = (last.seconds - first.seconds) / (last.rows - first.rows)
        # The first request also warms the server up, which could make rows look free.
        per_row = min(max(slope, average / 20), average)
    fixed = last.seconds - per_row * last.rows
    affordable = max(int(_PAGE_SECONDS / max(per_row, 1e-9)), 1)
    requests = max(ceil(rows / min(page_size, affordable)), 1)
    return max(rows * per_row + fixed * requests, (requests - 1) // _PER_MINUTE * 60)


def _report_speed(check: TitledCheck, pages: Sequence[_Page], size: _Size, report: Report) -> None:
    last = pages[-1]
    timed = f"{counted(last.rows, 'row')} took {last.seconds:.1f} s."
    facts: Facts = {
        "page_sizes": [page.asked for page in pages],
        "page_seconds": [page.seconds for page in pages],
        "has_next_link": last.has_next_link,
        "rows_at_least": roughly(size.least),
    }
    if size.most == last.rows and last.seconds <= _CALL_SECONDS:
        report.ok(check, f"{timed} That is all of it.", **facts)
        return
    is_capped = _is_short(last) and size.most != last.rows
    if is_capped and size.least > last.rows:
        facts["page_limit"] = last.rows
    page_size = last.rows if is_capped else LARGEST_PAGE
    least, most = (_seconds_for(n, pages, page_size) for n in (size.least, size.most or size.least))
    times = dict.fromkeys(map(_duration, (least, most)))
    about = "at least" if size.most is None else "about"
    capped = f", sent {last.rows:,} at a time" * is_capped
    finding = f"{timed} It has {size}{capped}, so a scan takes {about} {' to '.join(times)}."
    if size.least > MAX_ROWS or least > MAX_SECONDS:
        limits = f"{MAX_ROWS:,} rows or {_duration(MAX_SECONDS)}"
        report.warn(check, f"{finding} SQL refuses a scan of more than {limits}.", _FASTER, **facts)
    elif most > _CALL_SECONDS:
        report.warn(
            check, f"{finding} SQL over all of it will not answer in one call.", _FASTER, **facts
        )
    elif size.most is None:
        report.warn(check, f"{finding} A request for later rows timed out.", _FASTER, **facts)
    else:
        report.ok(check, finding, **facts)


def _report_failure(check: TitledCheck, failure: UpstreamFailure, report: Report) -> None:
    facts = of_refusal(failure)
    if isinstance(failure, Rejected) and failure.status == 403:
        report.skip(check, "You may not read it.", **facts)
    elif failure.code == Code.UPSTREAM_TIMEOUT:
        problem = f"Not even {TRUSTED_PAGE} rows come within the time of a call."
        report.warn(check, problem, _FASTER, **facts)
    else:
        fix = "Open the inquiry in Acumatica, and see that it runs."
        report.fail(check, told(failure), fix, **facts)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return counted(max(round(seconds), 1), "second")
    if seconds < 90 * 60:
        return counted(round(seconds / 60), "minute")
    return counted(round(seconds / 3600), "hour")
