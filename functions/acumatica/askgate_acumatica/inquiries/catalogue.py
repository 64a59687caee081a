"""The only way to an inquiry: through the gate, and then through $metadata."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from askgate import names
from askgate.errors import Refusal
from askgate_acumatica.inquiries.gate import Gate
from askgate_acumatica.inquiries.inquiry import (
    Inquiry,
    is_addressable,
    join,
    metadata_is_stale,
    unaddressable,
    why_unrunnable,
)
from askgate_acumatica.inquiries.registry.model import Listing
from askgate_acumatica.inquiries.registry.refresh import current_registry
from askgate_acumatica.inquiries.registry.storage import RegistryStorage
from askgate_acumatica.inquiries.schema.metadata import Metadata
from askgate_acumatica.inquiries.schema.metadata_cache import MetadataCache
from askgate_acumatica.system import AcumaticaContext


@dataclass(frozen=True)
class Catalogue:
    """One call's view of the gate and of $metadata."""

    context: AcumaticaContext
    gate: Gate
    clearing: str

    async def metadata(self, suffices: Callable[[Metadata], bool]) -> Metadata:
        """The container's copy may be old, or another user's. If it lacks something, read anew."""
        context, system = self.context, self.context.system
        cache = system.cache(MetadataCache)
        if (recent := cache.recent(self.clearing)) and suffices(recent):
            return recent
        return await cache.current(context, system.odata(context), self.clearing, context.deadline)


async def open_catalogue(context: AcumaticaContext) -> Catalogue:
    state = context.system.cache(RegistryStorage).state()
    gate = Gate(await current_registry(context, state), context.system.settings.acumatica_canary_gi)
    return Catalogue(context, gate, state.clearing)


async def open_inquiry(context: AcumaticaContext, name: str) -> Inquiry:
    with naming_inquiry(name):
        catalogue = await open_catalogue(context)
        registry = catalogue.gate.registry
        if registry is None:
            title, listing = await _title_in_metadata(catalogue, name), Listing()
        else:
            title = catalogue.gate.admit(name, registry)
            listing = registry[title]
        if not is_addressable(title):
            raise unaddressable()
        metadata = await catalogue.metadata(
            lambda known: not metadata_is_stale(listing, known.find(title))
        )
        declaration = metadata.find(title)
        parameters_on = context.system.settings.acumatica_gi_parameters
        if refusal := why_unrunnable(title, listing, declaration, parameters_on):
            raise refusal
    assert declaration is not None
    inquiry = join(title, listing, declaration)
    if registry is None:
        return replace(inquiry, unaligned="The exposure gate is inactive, so nothing is curated.")
    return inquiry


@contextmanager
def naming_inquiry(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        refusal.details = {"inquiryName": name.strip(), **refusal.details}
        raise


async def _title_in_metadata(catalogue: Catalogue, name: str) -> str:
    if not is_addressable(name):
        raise unaddressable()
    if catalogue.gate.hides(name):
        raise catalogue.gate.refusal(name)
    bare = name.replace("&", "")
    metadata = await catalogue.metadata(lambda known: bool(names.matches(bare, known.names)))
    return catalogue.gate.admit(name, metadata.names)
