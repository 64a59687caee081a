"""A ranking over 100,000 rows, a follow-up, a join, and a wrong total that is withheld."""

from typing import Any

from askgate_cli.demo.conversation import Demo, DemoFailed, Talk

_ANALYZE = "acumatica_analyze_inquiry"
# Each is a question with the SQL that a model would write. The README has pictures of these two.
RANKING = (
    "Who are our five largest customers?",
    'SELECT CustomerName, sum(Amount) AS sales FROM "SO-Sales Lines" '
    "GROUP BY CustomerID, CustomerName ORDER BY sales DESC LIMIT 5",
)
MISLEADING = (
    "How much have our vendors billed us?",
    'SELECT sum(Amount) AS billed FROM "AP-Bills & Adjustments"',
)
_FOLLOW_UP = (
    "And how did sales go last year, quarter by quarter?",
    'SELECT quarter(Date) AS quarter, sum(Amount) AS sales FROM "SO-Sales Lines" '
    "WHERE year(Date) = year(current_date) - 1 GROUP BY 1 ORDER BY 1",
)
_JOIN = (
    "Who is late in paying us, and still has orders open?",
    'WITH late AS (SELECT Customer, sum(BaseBalance) AS overdue FROM "AR-Open Documents" '
    "WHERE Type = 'Invoice' AND DaysOverdue > 0 GROUP BY 1) "
    'SELECT CustomerName, overdue, sum(OrderTotal) AS on_order FROM "SO-Orders" '
    "JOIN late ON Customer = CustomerID WHERE Status = 'Open' "
    "GROUP BY CustomerID, CustomerName, overdue ORDER BY overdue DESC LIMIT 5",
)
_CORRECTED = (
    "Then take the adjustments off.",
    "SELECT sum(CASE WHEN Type = 'Debit Adj.' THEN -Amount ELSE Amount END) AS billed "
    'FROM "AP-Bills & Adjustments"',
)


async def scene(demo: Demo) -> None:
    async with demo.connect("/mcp", "ana") as talk:
        await _analyze(talk, *RANKING, maxAgeSeconds=3600)
        follow_up = await _analyze(talk, *_FOLLOW_UP, maxAgeSeconds=3600)
        if not follow_up["sources"][0].get("reused"):
            raise DemoFailed("The follow-up should use the rows that were kept.")
        await _analyze(talk, *_JOIN)
        question, sql = MISLEADING
        refusal = await talk.refused(question, _ANALYZE, sql=sql)
        if refusal["error"] != "misleading_total":
            raise DemoFailed(f"{question} should be withheld.")
        await _analyze(talk, *_CORRECTED)


async def _analyze(talk: Talk, question: str, sql: str, **arguments: Any) -> Any:
    answer = await talk.ask(question, _ANALYZE, sql=sql, **arguments)
    if "warnings" in answer:
        raise DemoFailed(f"{question} should get no warning.")
    return answer
