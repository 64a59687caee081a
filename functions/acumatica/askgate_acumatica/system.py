"""What a container keeps about Acumatica between calls."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

from askgate.auth.acumatica_licence import AcumaticaUpstream
from askgate.context import Context
from askgate.deadline import Deadline
from askgate.state.platform import Platform
from askgate.state.rate_limit import RateLimit
from askgate.tables.offsets import LongestPage
from askgate.upstream import Reply, Request
from askgate_acumatica.odata import OData
from askgate_acumatica.settings import AcumaticaSettings

CacheT = TypeVar("CacheT")


class Acumatica:
    """One tenant's settings, client and caches."""

    def __init__(self, settings: AcumaticaSettings, platform: Platform) -> None:
        root = settings.root
        self.settings = settings
        self.upstream = AcumaticaUpstream()
        self.rate_limit = RateLimit(platform.cache, root, settings.acumatica_max_per_minute)
        self.longest_pages = defaultdict[str, LongestPage](LongestPage)
        self.store = platform.cache
        self._caches: dict[object, object] = {}

    def cache(self, make: Callable[["Acumatica"], CacheT]) -> CacheT:
        """What `make` gave the first time, so that each folder can own its caches."""
        if make not in self._caches:
            self._caches[make] = make(self)
        return cast(CacheT, self._caches[make])

    async def send(
        self, context: Context[Any], request: Request, deadline: Deadline, *, metered: bool
    ) -> Reply:
        """As the call's user, against whose limit a `metered` request counts."""
        if metered:
            spend = partial(self.rate_limit.spend, context.caller.user)
            request = replace(request, before_each_try=spend)
        return await self.upstream.send_as_caller(context, request, deadline)

    def odata(self, context: Context[Any], *, metered: bool = True) -> OData:
        """A registry build serves everybody, so it is not `metered` against whoever set it off."""
        return OData(partial(self.send, context, metered=metered), self.settings.root)


AcumaticaContext = Context[Acumatica]
