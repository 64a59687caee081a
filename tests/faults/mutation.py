"""Random damage to sound input. Most of it keeps the syntax, so that it gets past the tokenizer."""

import copy
import re

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_ODD_TEXT = [
    *"'\"`\\{}[]()<>&*!|%@#:,.-+=?/ \t\r\n\x00\x85\xa0\u2028\ufeff\u202eİßǆ²٣\U0001d7d8",
    *("{{", "}}", "{{x}}", "%%X%%", "null", "true", "~", "---", "<<", "&#0;", "]]>", "__proto__"),
    *("0", "-0", "1e999", "NaN", "9" * 41, "9" * 5000, "0.1" + "0" * 60, "2147483648"),
    *("0001-01-01", "9999-12-31", "9999-12-31T23:59:59-14:00", "2026-02-30", "24:00:00"),
]
_ODD_VALUES = [None, True, False, 0, -1, 1.5, 2**63, "", " ", [], {}, [[]], [None], {"": None}]


def garbled(random, seeds):
    """A seed with a few tokens dropped, doubled, or swapped for odd ones or another seed's."""
    tokens, others = _TOKEN.findall(random.choice(seeds)), _TOKEN.findall(random.choice(seeds))
    for _ in range(random.randint(1, 3)):
        start, source = random.randrange(len(tokens) + 1), random.randrange(len(others) + 1)
        end = start + random.choice((0, 1, 1, 1, 4))
        tokens[start:end] = random.choice(
            [[], tokens[start:end] * 2, [random.choice(_ODD_TEXT)], others[source:][:3]]
        )
    return "".join(tokens)


def reshaped(random, seeds):
    """A seed, as plain values, with a few parts removed, replaced, renamed or borrowed."""
    root = [copy.deepcopy(random.choice(seeds))]
    for _ in range(random.randint(1, 3)):
        holder, key = random.choice(list(_places(root))[1:] or [(root, 0)])
        donor, donor_key = random.choice(list(_places([random.choice(seeds)])))
        match random.randrange(5):
            case 0 if holder is not root:
                del holder[key]
            case 1 if isinstance(holder, dict):
                holder[str(donor_key)] = copy.deepcopy(
                    random.choice([holder[key], donor[donor_key]])
                )
            case 2:
                holder[key] = copy.deepcopy(donor[donor_key])
            case 3 if isinstance(holder[key], str):
                holder[key] = garbled(random, [holder[key]])
            case _:
                holder[key] = copy.deepcopy(random.choice([*_ODD_VALUES, *_ODD_TEXT]))
    return root[0]


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
