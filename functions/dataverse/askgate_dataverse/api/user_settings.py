"""The caller's own time zone."""

from zoneinfo import ZoneInfo

from askgate_dataverse.api.faults import ServerRefusal
from askgate_dataverse.api.metadata import guid_in
from askgate_dataverse.api.web_api import WebApi

# Dataverse gives a zone's standard name, which for these differs from its key in Windows.
_WINDOWS_KEYS = {
    "Coordinated Universal Time": "UTC",
    "Jerusalem Standard Time": "Israel Standard Time",
    "Malay Peninsula Standard Time": "Singapore Standard Time",
}


async def user_time_zone(api: WebApi) -> ZoneInfo | None:
    """The zone in which the app shows this user a UserLocal date. None if they may not read it.

    A passing failure is raised, since another zone in its place would move rows to other days.
    """
    # Either way of signing in names the caller as WhoAmI does.
    user = guid_in(api.context.caller.user)
    try:
        return await _read_time_zone(api, user) if user else None
    except ServerRefusal:
        return None


async def _read_time_zone(api: WebApi, user: str) -> ZoneInfo | None:
    settings = await api.get(f"usersettingscollection({user})", {"$select": "timezonecode"})
    code, known = settings.get("timezonecode"), api.context.system.time_zones
    if not isinstance(code, int):
        return None
    if code not in known:
        from tzlocal.windows_tz import win_tz

        for row in await api.rows("timezonedefinitions", "standardname", f"timezonecode eq {code}"):
            standard_name = row.get("standardname") or ""
            known[code] = win_tz.get(_WINDOWS_KEYS.get(standard_name, standard_name))
    return ZoneInfo(name) if (name := known.get(code)) else None
