"""An inquiry that the operator exported, bare or inside a customization project."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from askgate_cli.acumatica_setup import SetupFailed

KNOWN_FORMATS = ("3", "4")
_MAX_BYTES = 50 * 1024 * 1024
_MAX_DEPTH = 40
_HOW_TO_EXPORT = (
    "Open any inquiry on Generic Inquiry (SM208000), choose Export as XML from the Clipboard "
    "menu, and give that file as it is."
)


@dataclass(frozen=True)
class Export:
    """One `data-set`. Its `relations` and `layout` describe the release, not the inquiry."""

    relations: Element
    layout: Element
    data: Element

    @property
    def format(self) -> str:
        return self.relations.get("format-version", "")

    @property
    def release(self) -> str:
        """The day on which Acumatica last changed these tables, as YYYYMMDD."""
        return self.relations.get("relations-version", "")

    @property
    def inquiries(self) -> list[Element]:
        return self.data.findall("GIDesign/row")

    @property
    def screen_link(self) -> Element | None:
        """How a site map entry points at an inquiry: in the Modern UI, if the release has that."""
        links = {link.get("linkname"): link for link in self.relations}
        return links.get("toDesignByIdNew", links.get("toDesignById"))


def read_exports(path: Path) -> list[Export]:
    data_sets = _parse(path).iter("data-set")
    ours = [found for found in data_sets if found.find("*[@main-table='GIDesign']") is not None]
    if not ours:
        raise SetupFailed(f"{path} holds no Generic Inquiry. {_HOW_TO_EXPORT}")
    return [_checked(path, data_set) for data_set in ours]


def _parse(path: Path) -> Element:
    # A byte order mark still decides. Editors that save as UTF-16 leave the declaration as it was.
    parser = DefusedXMLParser(target=TreeBuilder(), encoding="utf-8")
    try:
        parser.feed(_content(path))
        root: Element = parser.close()
    except ParseError as error:
        problem = f"{path} is not whole XML in UTF-8 or UTF-16 ({error})."
        raise SetupFailed(f"{problem} {_HOW_TO_EXPORT}") from None
    except DefusedXmlException:
        raise SetupFailed(
            f"{path} declares entities, as no export does. {_HOW_TO_EXPORT}"
        ) from None
    return root


def _content(path: Path) -> bytes:
    try:
        source = zipfile.Path(path, "project.xml") if path.suffix.lower() == ".zip" else path
        with source.open("rb") as stream:
            content: bytes = stream.read(_MAX_BYTES + 1)
    except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        why = (
            getattr(error, "strerror", None) or "it is no customization project with a project.xml"
        )
        raise SetupFailed(f"Cannot read {path}: {why}.") from None
    if len(content) > _MAX_BYTES:
        raise SetupFailed(f"{path} has more than 50 MB. {_HOW_TO_EXPORT}")
    return content


def _checked(path: Path, data_set: Element) -> Export:
    if data_set.find("/".join("*" * _MAX_DEPTH)) is not None:
        raise SetupFailed(f"{path} is nested deeper than any export. {_HOW_TO_EXPORT}")

    def part(where: str) -> Element:
        if (found := data_set.find(where)) is None:
            raise SetupFailed(f"{path} is not a whole export: it has no {where}. {_HOW_TO_EXPORT}")
        return found

    export = Export(part("relations"), part("layout"), part("data"))
    part("layout/table[@name='GIDesign']")
    part("data/GIDesign/row[@DesignID]")
    if export.screen_link is None or not export.screen_link.get("baseurl"):
        raise SetupFailed(f"{path} does not say how inquiries are published. {_HOW_TO_EXPORT}")
    return export
