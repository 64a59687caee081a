"""What every collation agrees on about two texts. None means that collations differ."""

import re

from askgate.masking import REDACTED
from askgate.names import folded

_NO_LETTER_OR_DIGIT = re.compile(r"[\W_]+|[^\x00-\uffff]")
LIKE_SIGNS = re.compile(r"[%_\[\\]")
# Letters that Unicode does not decompose, and katakana, which many collations take for hiragana.
_LETTERS: dict[int, str] = {
    **dict(zip(map(ord, "øđðłħ\u0131"), "oddlhi", strict=True)),
    ord("æ"): "ae",
    ord("œ"): "oe",
    ord("þ"): "th",
    **{code: chr(code - 0x60) for code in range(0x30A1, 0x30F7)},
}
_VOWELS = re.compile("[aeiouy]")


def is_altered(text: str) -> bool:
    """Whether the server may hold another text than this one."""
    return REDACTED in text or "\ufffd" in text


def equal(left: str, right: str) -> bool | None:
    if left == right:
        return True
    return None if any(a == b for a, b in _readings(left, right)) else False


def found(function: str, text: str, sought: str) -> bool | None:
    """`function` is contains, startswith or endswith."""
    test = {"contains": str.__contains__, "startswith": str.startswith, "endswith": str.endswith}
    if LIKE_SIGNS.search(sought):
        return None
    # The text may end in padding on the server.
    if function != "endswith" and test[function](text, sought):
        return True
    return None if any(test[function](*pair) for pair in _readings(text, sought)) else False


def sort_alike(left: str, right: str) -> bool:
    """Whether every collation orders these as Python does."""
    both = left + right
    return left == right or (len(left) == len(right) and both.isascii() and both.isdigit())


def _readings(left: str, right: str) -> list[tuple[str, str]]:
    plain = _letters(left), _letters(right)
    if left.isascii() and right.isascii():
        return [plain]
    # Some languages spell an accent as a further vowel: ü is ue, and å is aa.
    return [plain, (_VOWELS.sub("", plain[0]), _VOWELS.sub("", plain[1]))]


def _letters(text: str) -> str:
    letters = _NO_LETTER_OR_DIGIT.sub("", folded(text))
    return letters if letters.isascii() else letters.translate(_LETTERS)
