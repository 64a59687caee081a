"""Saved queries as tools: on Stack9 for three users, and on an Acumatica inquiry."""

from askgate_cli.demo.conversation import Demo

_SUPPORT = "/api/mcp/support_readonly"


async def scene(demo: Demo) -> None:
    async with demo.connect(_SUPPORT, "bob") as talk:
        await talk.tools()
        question = "Is Acme in New South Wales still a customer?"
        await talk.ask(question, "getcustomers", name="acme", state="NSW", limit=5)
        await talk.refused("Sort the customers by email.", "getcustomers", sort_by="email")

    async with demo.connect(_SUPPORT, "cy") as talk:
        await talk.tools()
        await talk.refused("Look up Acme anyway.", "getcustomers", name="acme")

    async with demo.connect(_SUPPORT, "ana") as talk:
        await talk.ask(
            "Which prospects are in Victoria?", "getcustomers", state="VIC", status="prospect"
        )

    async with demo.connect("/mcp/sales", "bob") as talk:
        await talk.tools()
        totals = await talk.ask("Who has the most on order?", "open_order_totals", at_least=10_000)
        largest = totals["results"][0]
        question = f"What has {largest['CustomerName']} got on order?"
        await talk.ask(question, "open_orders", customer=largest["CustomerID"], limit=3)
