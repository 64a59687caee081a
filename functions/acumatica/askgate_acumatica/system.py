"""What a container keeps about Acumatica between calls."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar, cast

from askgate.auth.acumatica_licence import AcumaticaUpstream
from askgate.context import Context
from askgate.state.platform import Platform
from askgate.state.rate_limit import RateLimit
from askgate.tables.offsets import LongestPage
from askgate_acumatica.odata import CallerSession, OData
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

    def session(self, context: Context[Any], metered: bool) -> CallerSession:
        return CallerSession(self.upstream, context, self.rate_limit if metered else None)

    def odata(self, context: Context[Any], *, metered: bool = True) -> OData:
        """A registry build serves everybody, so it is not `metered` against whoever set it off."""
        return OData(self.session(context, metered), self.settings.root)


AcumaticaContext = Context[Acumatica]
