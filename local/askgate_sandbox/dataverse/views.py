"""The Quick Find views, which say in which columns a table's search box looks."""

from askgate_sandbox.dataverse.definitions import column
from askgate_sandbox.dataverse.organization import Organization
from askgate_sandbox.dataverse.routing import Route

_QUICK_FIND = {
    "account": ("name", "accountnumber", "telephone1", "address1_city", "primarycontactid"),
    "contact": ("fullname", "emailaddress1", "governmentid"),
}


def install(org: Organization) -> list[Route]:
    org.add_table(
        "SavedQuery",
        column("ReturnedTypeCode"),
        column("QueryType", "Integer"),
        column("FetchXml", "Memo"),
        EntitySetName="savedqueries",
    )
    for table, names in _QUICK_FIND.items():
        found = "".join(
            f'<condition attribute="{n}" operator="like" value="{{0}}"/>' for n in names
        )
        org.insert(
            "savedquery",
            name=f"Quick Find {table}",
            returnedtypecode=table,
            querytype=4,
            fetchxml=f'<fetch><entity name="{table}">'
            '<filter><condition attribute="statecode" operator="eq" value="0"/></filter>'
            f'<filter type="or" isquickfindfields="1">{found}</filter></entity></fetch>',
        )
    org.users["ben"].privileges.add("prvReadSavedQuery")
    return []
