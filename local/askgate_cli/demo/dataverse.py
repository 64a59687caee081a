"""Dataverse: the same tools for a seller and for an administrator."""

from askgate_cli.demo.conversation import Demo, Talk

_PATH = "/dataverse/mcp"
_REVENUE_BY_INDUSTRY = (
    '<fetch aggregate="true"><entity name="account">'
    '<attribute name="industrycode" alias="industry" groupby="true"/>'
    '<attribute name="revenue" alias="revenue" aggregate="sum"/></entity></fetch>'
)


async def scene(demo: Demo) -> None:
    async with demo.connect(_PATH, "ben") as ben:
        account = await _as_a_seller(ben)
    async with demo.connect(_PATH, "ana") as ana:
        await ana.ask(
            "Who changed its phone number?",
            "get_audit_history",
            **account,
            column="telephone1",
        )
        await ana.ask("Which background jobs failed?", "get_async_jobs", status="failed")
        await ana.ask("Export our solution.", "export_solution", solutionName="AcmeCore")


async def _as_a_seller(ben: Talk) -> dict[str, str]:
    await ben.ask("Where is turnover kept?", "describe_table", table="account", search="turnover")
    await ben.ask("What is the revenue by industry?", "query", fetchXml=_REVENUE_BY_INDUSTRY)
    largest = {"odata": "accounts?$select=name,creditlimit&$orderby=revenue desc", "pageSize": 2}
    page = await ben.ask("The largest accounts' credit limits? (secured)", "query", **largest)
    await ben.ask("And the next two?", "query", **largest, pagingCookie=page["pagingCookie"])
    birthdays = "contacts?$select=fullname,birthdate&$top=2"
    await ben.ask("When are our contacts' birthdays? (masked)", "query", odata=birthdays)

    account = {"table": "account", "id": page["records"][0]["accountid"]}
    phone = {"telephone1": "+33 4 00 00 00 01"}
    await ben.ask("The largest has a new phone number.", "update_record", **account, data=phone)
    await ben.refused("Delete that account.", "delete_record", **account)
    return account
