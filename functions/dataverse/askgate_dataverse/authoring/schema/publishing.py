"""Updates take effect once they are published.

A plan cannot tell that an earlier run stopped between an update and its publishing. So what is
owed is noted before the first update, and the note is removed only after publishing.
"""

from collections.abc import Set
from contextlib import suppress
from xml.etree.ElementTree import Element, SubElement, tostring

from askgate.errors import StateUnavailable
from askgate_dataverse.api.web_api import WebApi

_LIFETIME_SECONDS = 30 * 24 * 3600
_ELEMENTS = {"table": ("entities", "entity"), "choice": ("optionsets", "optionset")}


class Unpublished:
    """One publisher's components that await publishing, each as "table T" or "choice N"."""

    def __init__(self, api: WebApi, publisher: str) -> None:
        self._api = api
        self._cache = api.context.platform.cache
        self._key = f"unpublished#{api.context.system.settings.dataverse_url}#{publisher}"

    def read(self) -> set[str]:
        return self._cache.read(self._key).value(self._key, set[str]) or set()

    def add(self, components: Set[str]) -> None:
        if components:
            self._cache.put(self._key, sorted(self.read() | components), _LIFETIME_SECONDS)

    def remove(self, components: Set[str]) -> None:
        if not components:
            return
        # A note that stays only costs one needless publishing.
        with suppress(StateUnavailable):
            if left := self.read() - components:
                self._cache.put(self._key, sorted(left), _LIFETIME_SECONDS)
            else:
                self._cache.delete(self._key)

    async def publish(self, components: Set[str]) -> None:
        root = Element("importexportxml")
        for kind, (group, member) in _ELEMENTS.items():
            if names := [c.partition(" ")[2] for c in sorted(components) if c.startswith(kind)]:
                listed = SubElement(root, group)
                for name in names:
                    SubElement(listed, member).text = name
        await self._api.post("PublishXml", {"ParameterXml": tostring(root, "unicode")})
        self.remove(components)
