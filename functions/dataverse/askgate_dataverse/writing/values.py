"""Numbers, dates and times, in the form and the time zone that their columns need."""

from dataclasses import replace
from datetime import UTC, time, tzinfo
from decimal import Decimal
from typing import Any

from askgate import exactjson
from askgate.arguments import invalid_arguments
from askgate.odata.scalars import Moment, Unreadable, read_moment, read_scalar
from askgate.odata.types import Kind
from askgate_dataverse.api.metadata import column_type, read_date_behaviours
from askgate_dataverse.api.user_settings import user_time_zone
from askgate_dataverse.api.web_api import Json, WebApi

NUMBERS = {
    **dict.fromkeys(("Integer", "BigInt"), Kind.INTEGER),
    **dict.fromkeys(("Decimal", "Money", "Double"), Kind.DECIMAL),
}


async def fitted(api: WebApi, table: str, column: Json, value: Any) -> Any:
    kind, name = column_type(column), column["LogicalName"]
    is_number = isinstance(value, int | Decimal) and not isinstance(value, bool)
    try:
        if kind in NUMBERS and isinstance(value, str):
            return exactjson.loads(read_scalar(NUMBERS[kind], value).text)
        if kind in ("String", "Memo") and is_number:
            return exactjson.dumps(value)
        if kind == "DateTime" and value is not None:
            behaviour = (column.get("DateTimeBehavior") or {}).get("Value")
            behaviour = behaviour or (await read_date_behaviours(api, table)).get(name)
            return await _date_or_time(api, behaviour, read_moment(str(value)))
    except Unreadable as error:
        raise invalid_arguments(f"data: {name} {error}") from None
    return value


def needs_its_column(value: Any) -> bool:
    """Whether it is a date or a time that only its column's behaviour can place."""
    try:
        clock = read_moment(value).clock if isinstance(value, str) else time(tzinfo=UTC)
    except Unreadable as error:
        return error.is_ambiguous
    return clock is None or clock.tzinfo is None


async def _date_or_time(api: WebApi, behaviour: str | None, moment: Moment) -> str:
    """Only a UserLocal column is stored in UTC. The others hold what a calendar or clock shows."""
    clock = moment.clock or time()
    if behaviour == "DateOnly":
        if not moment.is_midnight:
            raise Unreadable(Kind.DATE)
        return moment.day.isoformat()
    if behaviour == "TimeZoneIndependent":
        if clock.utcoffset():
            raise Unreadable(Kind.DATETIME, "has an offset, and the column holds no time zone")
        return replace(moment, clock=clock).in_utc(UTC).text
    return replace(moment, clock=clock).in_utc(clock.tzinfo or await _zone(api)).text


async def _zone(api: WebApi) -> tzinfo | None:
    """The user's, in which the app will show it."""
    return await user_time_zone(api) or api.context.platform.settings.known_zone
