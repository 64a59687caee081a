"""A ranking over 100,000 rows in one call, and a total that is exact but would mislead."""

from askgate_cli.demo.conversation import Demo, DemoFailed

_TOOL = "acumatica_analyze_inquiry"
_LINES = "SO-Sales Lines"


async def scene(demo: Demo) -> None:
    async with demo.connect("/mcp", "ana") as talk:
        ranking = await talk.ask(
            "Who are our five largest customers?",
            _TOOL,
            inquiryName=_LINES,
            sql="SELECT CustomerName, sum(Amount) AS sales FROM inquiry "
            "GROUP BY CustomerID, CustomerName ORDER BY sales DESC LIMIT 5",
            format="table",
        )
        if not ranking["complete"] or "warnings" in ranking:
            raise DemoFailed("The ranking should come in one call, and without a warning.")

        slip = await talk.ask(
            "And December's orders? (The SQL adds each order's total once for every line.)",
            _TOOL,
            inquiryName=_LINES,
            sql="SELECT sum(OrderTotal) AS orders FROM inquiry",
            filterExpression="Date ge 2026-12-01",
        )
        if "warnings" not in slip:
            raise DemoFailed("Adding up a repeated value should bring a warning.")
