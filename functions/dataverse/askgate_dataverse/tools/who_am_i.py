"""The signed-in user, and the time zone and currency that they work in."""

from collections.abc import Awaitable, Callable
from functools import partial

from askgate.arguments import Arguments
from askgate.caveats import Caveat, WarningCode
from askgate.results import Result
from askgate.tools import READ_ONLY, Tool
from askgate_dataverse.api.faults import unexpected_reply
from askgate_dataverse.api.metadata import as_guid
from askgate_dataverse.api.privacy import is_masked
from askgate_dataverse.api.user_settings import user_time_zone
from askgate_dataverse.api.web_api import WebApi, if_readable, together
from askgate_dataverse.system import Call


async def who_am_i(context: Call, arguments: Arguments) -> Result:
    api = WebApi(context)
    ids = await api.get("WhoAmI")
    if not ids.get("UserId"):
        raise unexpected_reply("the user's id")
    user = as_guid(ids["UserId"])
    readers: dict[str, Callable[[WebApi], Awaitable[str | None]]] = {
        "name": partial(_name, user),
        "timeZone": _time_zone,
        "currency": partial(_currency, user),
        "baseCurrency": _base_currency,
    }
    values = await together(*(if_readable(api, read) for read in readers.values()))
    found = dict(zip(readers, values, strict=True))
    result = {"userId": user, "businessUnitId": ids.get("BusinessUnitId"), **found}
    if unread := [key for key, value in found.items() if value is None]:
        problem, remedy = f"{', '.join(unread)} could not be read.", "Ask the user if it matters."
        result["warnings"] = [Caveat(WarningCode.PART_UNREAD, problem, remedy)]
    return result


async def _name(user: str, api: WebApi) -> str | None:
    if is_masked(api.context.platform.masker, "fullname"):
        return None
    return (await api.get(f"systemusers({user})", {"$select": "fullname"})).get("fullname")


async def _time_zone(api: WebApi) -> str | None:
    zone = await user_time_zone(api)
    return zone.key if zone else None


async def _currency(user: str, api: WebApi) -> str | None:
    """A user who has chosen none works in the base currency."""
    key = "_transactioncurrencyid_value"
    own = (await api.get(f"usersettingscollection({user})", {"$select": key})).get(key)
    return await _iso_code(api, own) if own else await _base_currency(api)


async def _base_currency(api: WebApi) -> str | None:
    key = "_basecurrencyid_value"
    rows = await api.rows("organizations", key)
    return await _iso_code(api, rows[0][key]) if rows and rows[0].get(key) else None


async def _iso_code(api: WebApi, currency: str) -> str | None:
    path = f"transactioncurrencies({as_guid(currency)})"
    return (await api.get(path, {"$select": "isocurrencycode"})).get("isocurrencycode")


WHO_AM_I = Tool(
    "who_am_i",
    "The signed-in user's id, name, time zone and currency.",
    READ_ONLY,
    Arguments,
    who_am_i,
)
