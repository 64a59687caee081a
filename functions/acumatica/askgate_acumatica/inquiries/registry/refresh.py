"""Keeps the registry fresh, lazily and as the caller, and never opens the gate by accident."""

from askgate import clock
from askgate.auth.acumatica_licence import LoginLimit
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Refusal, UpstreamFailure
from askgate.telemetry import metrics, tracing
from askgate.telemetry.logs import logger
from askgate_acumatica.inquiries.registry import feeds
from askgate_acumatica.inquiries.registry.feeds import FeedReader, FeedUnreadable
from askgate_acumatica.inquiries.registry.model import Registry, assemble
from askgate_acumatica.inquiries.registry.storage import RegistryStorage, State
from askgate_acumatica.inquiries.schema.metadata_cache import MetadataCache, MetadataUnavailable
from askgate_acumatica.odata import Row
from askgate_acumatica.system import AcumaticaContext

# Shares of a call's time. With a copy to fall back on, a rebuild must leave time for the query.
_REBUILD_SHARE = 0.6
_WAIT_SHARE = 0.25
_POLL_SECONDS = 0.1

_BUILD_FAILURES = (FeedUnreadable, UpstreamFailure, MetadataUnavailable)


async def current_registry(context: AcumaticaContext, state: State) -> Registry | None:
    """None means that the gate is inactive."""
    storage = context.system.cache(RegistryStorage)
    copy = storage.load(state)
    fresh = copy is not None and state.is_fresh_for(context.caller.user)
    tracing.note_cache(hit=fresh)
    if fresh:
        return copy
    try:
        if state.ever_active:
            return await _rebuild_or_share(context, state, copy)
        return await _first_registry(context, state)
    except _BUILD_FAILURES as failure:
        metrics.record(metrics.Metric.REGISTRY_BUILD_FAILURES)
        logger.warning(
            "registry_build", outcome="failed", reason=str(failure), trace_id=context.trace_id
        )
        if copy is None:
            raise _without_registry(failure) from None
        return copy


async def _first_registry(context: AcumaticaContext, state: State) -> Registry | None:
    """That the gate is inactive is never stored: it may be so for this caller alone."""
    required = context.system.settings.acumatica_gate == "required"
    reader = FeedReader(context.system.odata(context, metered=False), context.deadline)
    try:
        if not await reader.has_rows(feeds.INQUIRIES):
            return {} if required else None
    except FeedUnreadable:
        if required:
            raise
        return None
    context.system.cache(RegistryStorage).mark_active()
    return await _rebuild_or_share(context, state, copy=None)


async def _rebuild_or_share(
    context: AcumaticaContext, state: State, copy: Registry | None
) -> Registry:
    """One container rebuilds. The others serve the last good copy, or wait for the first."""
    storage = context.system.cache(RegistryStorage)
    patience = context.deadline.share(_WAIT_SHARE)
    while not (lease := storage.take_lease(state, context.deadline.remaining)):
        if copy is not None:
            return copy
        if not patience.remaining:
            break  # The holder may have died.
        await clock.sleep(_POLL_SECONDS)
        if (published := _published_since(context, state)) is not None:
            return published

    deadline = context.deadline.share(1 if copy is None else _REBUILD_SHARE)
    try:
        published = _published_since(context, state)
        return await _build(context, state, deadline) if published is None else published
    finally:
        # After a timeout the lease is left to expire, which spares the next callers the wait.
        if lease and (deadline.remaining or copy is None):
            lease.release()


def _published_since(context: AcumaticaContext, state: State) -> Registry | None:
    latest = context.system.cache(RegistryStorage).state()
    is_new = latest.head != state.head and latest.is_fresh_for(context.caller.user)
    return context.system.cache(RegistryStorage).load(latest) if is_new else None


async def _build(context: AcumaticaContext, state: State, deadline: Deadline) -> Registry:
    system, began_at = context.system, clock.now()
    reader = FeedReader(system.odata(context, metered=False), deadline)
    inquiries = await reader.read(feeds.INQUIRIES)
    metadata = await system.cache(MetadataCache).current(
        context, reader.odata, state.clearing, deadline
    )

    details: dict[feeds.Feed, list[Row]] = {feeds.FIELDS: [], feeds.PARAMETERS: []}
    partial_for: tuple[str, ...] = ()
    for feed in details if inquiries else ():
        try:
            details[feed] = await reader.read(feed)
        except FeedUnreadable as unreadable:
            # Exposure does not depend on these two, and must follow the tags all the same.
            if unreadable.denied:
                partial_for = (*state.partial_for, context.caller.user)

    def shape_of(title: str) -> str:
        declaration = metadata.find(title)
        return declaration.shape if declaration else ""

    try:
        registry = assemble(inquiries, details[feeds.FIELDS], details[feeds.PARAMETERS], shape_of)
    except ValueError:
        raise UpstreamFailure(
            "A feed's LineNbr, SortOrder or SelectTop is not a whole number."
        ) from None
    system.cache(RegistryStorage).publish(registry, state, began_at, partial_for)
    metrics.record(metrics.Metric.REGISTRY_BUILDS)
    logger.info("registry_build", outcome="ok", inquiries=len(registry), trace_id=context.trace_id)
    return registry


def _without_registry(failure: Exception) -> Refusal:
    if isinstance(failure, MetadataUnavailable | LoginLimit):
        return failure
    problem = f"askgate cannot tell which inquiries are exposed, so it allows none. {failure}"
    if isinstance(failure, FeedUnreadable):
        action = "Ask the administrator to import the feed inquiries and let users read them."
        return Refusal(Code.REGISTRY_UNAVAILABLE, problem, action)
    return Refusal(Code.REGISTRY_UNAVAILABLE, problem, "Try again shortly.")
