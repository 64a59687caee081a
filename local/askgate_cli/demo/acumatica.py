"""Generic Inquiries: list, describe, run, and one that the gate refuses."""

from askgate_cli.demo.conversation import Demo


async def scene(demo: Demo) -> None:
    async with demo.connect("/mcp", "ana") as talk:
        await talk.ask(
            "What can you tell me about sales orders?",
            "acumatica_list_generic_inquiries",
            titleFilter="sales order",
        )
        await talk.ask(
            "What is in SO-Orders?", "acumatica_describe_inquiry", inquiryName="SO-Orders"
        )
        await talk.ask(
            "Which are the three largest open orders?",
            "acumatica_run_inquiry",
            inquiryName="SO-Orders",
            filterExpression="status = 'Open'",
            orderBy="OrderTotal desc",
            selectFields="OrderNbr, CustomerName, OrderTotal",
            topN=3,
        )
        await talk.refused(
            "What does everybody earn?", "acumatica_run_inquiry", inquiryName="PR-Payroll"
        )
