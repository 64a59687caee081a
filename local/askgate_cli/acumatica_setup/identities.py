"""The IDs by which Acumatica knows an inquiry. Access rights hang on its screen ID."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from uuid import UUID, uuid5
from xml.etree.ElementTree import Element

from askgate_cli.acumatica_setup.designs import DESIGNS
from askgate_cli.acumatica_setup.exports import Export

_NAMESPACE = UUID("0d5c7b0e-6f0b-4c58-9a53-2b1f6c8e41a7")


@dataclass(frozen=True)
class Identity:
    """`replaces` says that the IDs are those of an inquiry that the tenant already has."""

    design_id: str
    node_id: str
    screen_id: str
    replaces: bool


def lasting_id(*names: str) -> str:
    """The same in every run, so that a second import updates the first."""
    return str(uuid5(_NAMESPACE, "/".join(names)))


def identities(exports: Sequence[Export], first_screen: int) -> dict[str, Identity]:
    """By name. An exported namesake lends its IDs, so that the new design takes its place."""
    exported = [inquiry for export in exports for inquiry in export.inquiries]
    namesakes = {inquiry.get("Name", "").strip().casefold(): inquiry for inquiry in exported}
    ours = {design.name: namesakes.get(design.name.casefold()) for design in DESIGNS}
    taken = {row.get("ScreenID") for inquiry in exported for row in inquiry.iterfind("SiteMap/row")}
    spare = _unused(taken, first_screen + len(ours))
    found = {}
    for number, (name, existing) in enumerate(ours.items(), first_screen):
        screen = _own_screen(existing)
        usual = _screen_id(number)
        design_id = None if existing is None else existing.get("DesignID")
        found[name] = Identity(
            design_id=design_id or lasting_id(name),
            node_id=screen.get("NodeID") or lasting_id(name, "node"),
            screen_id=screen.get("ScreenID") or (next(spare) if usual in taken else usual),
            replaces=bool(design_id),
        )
    return found


def _own_screen(inquiry: Element | None) -> dict[str, str]:
    # An export also holds the site map entry of the form that the inquiry leads to.
    for site_map in () if inquiry is None else inquiry.iterfind("SiteMap"):
        row = site_map.find("row")
        if row is not None and site_map.get("linkname", "").startswith("toDesign"):
            return row.attrib
    return {}


def _unused(taken: set[str | None], start: int) -> Iterator[str]:
    return (screen for screen in map(_screen_id, count(start)) if screen not in taken)


def _screen_id(number: int) -> str:
    return f"GI{number:06}"
