"""Everything in which the two servers differ. All other requests suit both."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Server:
    """The defaults are Microsoft's."""

    # /admin/schema and /authoring/workflows, beside the Web API.
    has_own_routes: bool = False
    # Definitions can be filtered, listed by subtype, and listed by the table that they belong to.
    queries_definitions: bool = True
    # ExportSolutionAsync.
    exports_in_background: bool = True
    # %, _ and [ are wildcards in contains, startswith and endswith, as they are in like.
    takes_wildcards: bool = True
    # A page goes on after the last row under any order, and not only under the key's.
    resumes_any_order: bool = True
    # FetchXML's <order> can name a linked table by entityname.
    orders_by_entityname: bool = True
    # FetchXML's days and months are those of the user's time zone, and not of UTC.
    counts_local_days: bool = True
    # A total of money is in the base currency, and an average of whole numbers is whole.
    converts_totals: bool = True
    # Related rows follow a new owner, where their relationship says so.
    cascades_owners: bool = True
    max_url_chars: int = 32_768


SERVERS = {
    "microsoft": Server(),
    "xrmverse": Server(
        has_own_routes=True,
        queries_definitions=False,
        exports_in_background=False,
        takes_wildcards=False,
        resumes_any_order=False,
        orders_by_entityname=False,
        counts_local_days=False,
        converts_totals=False,
        cascades_owners=False,
        # Kestrel's default for the request line, which xrmverse leaves as it is.
        max_url_chars=8_192,
    ),
}
