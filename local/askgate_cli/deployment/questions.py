"""What `askgate init` asks, and the check of each answer."""

import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

import boto3

from askgate.auth.scopes import books_parts
from askgate.settings import (
    LOOPBACK_HOSTS,
    acumatica_instance,
    checked_base_url,
    dataverse_environment,
)
from askgate_cli.acumatica_tenant import tenant_conflict
from askgate_cli.deployment.families import ACUMATICA, DATAVERSE, FAMILIES, QUERIES, Family
from askgate_cli.deployment.parameters import checked_value

_GUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ENTRA = "https://login.microsoftonline.com"
_LATER = " (Enter if you have none yet)"


@dataclass(frozen=True)
class Question:
    """The question for one stack parameter. `clean` gives its value, or raises ValueError."""

    family: Family
    parameter: str
    flag: str
    text: str
    clean: Callable[[str], str] = str
    required: bool = True

    def checked(self, answer: str, earlier: Mapping[str, str]) -> str:
        if not answer:
            if self.required:
                raise ValueError(f"{self.parameter} is needed.")
            return ""
        try:
            value = self.clean(answer)
        except ValueError as error:
            raise ValueError(f"{self.parameter} {error}.") from None
        if self.parameter == "AcumaticaClientId" and (
            conflict := tenant_conflict(value, earlier.get("AcumaticaTenant", ""))
        ):
            raise ValueError(f"{conflict} Register the application in the tenant that you read.")
        return checked_value(self.parameter, value)


def _url(clean: Callable[[str], str]) -> Callable[[str], str]:
    def cleaned(answer: str) -> str:
        if " " in answer:
            raise ValueError("must be one URL, without spaces")
        # An address bar hides the scheme.
        if "://" not in answer and "." not in answer.partition("/")[0]:
            raise ValueError("must be an https:// URL")
        url = answer if "://" in answer else f"https://{answer}"
        if not url.lower().startswith("https://"):
            raise ValueError("must be an https:// URL")
        # It may well answer on this machine, so no probe would doubt it.
        if urlsplit(url).hostname in LOOPBACK_HOSTS:
            raise ValueError("must be an address that AWS can reach, and not this machine's own")
        return clean(url)

    return cleaned


def _issuer(url: str) -> str:
    issuer = checked_base_url(url).removesuffix("/.well-known/openid-configuration")
    # Under a domain's name or `common`, Entra describes another issuer than the one asked for.
    if issuer.startswith(f"{_ENTRA}/") and not re.fullmatch(f"{_ENTRA}/{_GUID}/v2.0", issuer):
        raise ValueError(f"must be {_ENTRA}/GUID/v2.0, with the directory's GUID in lower case")
    return issuer


def _entra_issuer(answer: str) -> str:
    if re.fullmatch(_GUID, answer.strip("{}"), re.IGNORECASE):
        return f"{_ENTRA}/{answer.strip('{}').lower()}/v2.0"
    if "/" not in answer:
        raise ValueError("must be the directory's GUID, or an issuer's https:// URL")
    return _url(_issuer)(answer)


def _acumatica_client_id(answer: str) -> str:
    if not re.fullmatch(r"[^@\s]+@.+", answer):
        raise ValueError("must be the whole client ID, which ends in @ and the tenant's name")
    return answer


def _books(answer: str) -> str:
    words = [word for word in re.findall(r"[^\s,;]+", answer.casefold()) if word != "and"]
    if words in (["no"], ["n"], ["none"]):
        return ""
    return "*" if words in (["yes"], ["y"], ["all"], ["*"]) else ",".join(books_parts(tuple(words)))


QUESTIONS = (
    Question(
        ACUMATICA,
        "AcumaticaUrl",
        "--acumatica-url",
        "Acumatica's address, as in your browser",
        _url(acumatica_instance),
    ),
    Question(ACUMATICA, "AcumaticaTenant", "--tenant", "The tenant's login name"),
    Question(
        ACUMATICA,
        "AcumaticaClientId",
        "--acumatica-client-id",
        f"The client ID from Connected Applications{_LATER}",
        _acumatica_client_id,
        required=False,
    ),
    Question(
        ACUMATICA,
        "AcumaticaBooks",
        "--books",
        "Offer statements from the books? Say yes, no, or some of ledger, receivables, payables, "
        "sales and stock",
        _books,
        required=False,
    ),
    Question(
        QUERIES,
        "QueriesOidcIssuer",
        "--queries-issuer",
        "The OpenID Connect issuer that signs in users of saved queries",
        _url(_issuer),
    ),
    Question(
        QUERIES,
        "QueriesClientId",
        "--queries-client-id",
        f"askgate's client ID at that issuer{_LATER}",
        required=False,
    ),
    Question(
        QUERIES,
        "Stack9Url",
        "--stack9-url",
        "The root of the Stack9 API (Enter if you use none)",
        _url(checked_base_url),
        required=False,
    ),
    Question(
        DATAVERSE,
        "DataverseUrl",
        "--dataverse-url",
        "The Dataverse environment's address",
        _url(dataverse_environment),
    ),
    Question(
        DATAVERSE,
        "DataverseOidcIssuer",
        "--dataverse-issuer",
        "The Entra directory (tenant) ID, or another issuer's URL",
        _entra_issuer,
    ),
    Question(
        DATAVERSE,
        "DataverseClientId",
        "--dataverse-client-id",
        f"The application (client) ID{_LATER}",
        required=False,
    ),
)
BY_PARAMETER = {question.parameter: question for question in QUESTIONS}


def checked_families(answer: str) -> list[Family]:
    names = set(re.findall(r"[^\s,;]+", answer.casefold())) - {"and", "saved"}
    if not names or not names <= FAMILIES.keys():
        raise ValueError(f"Name one or more of {', '.join(FAMILIES)}, and not {answer!r}.")
    return [family for family in FAMILIES.values() if family.name in names]


def checked_region(answer: str) -> str:
    # The regions come from botocore's own files, without a request.
    session = boto3.Session()
    partitions = session.get_available_partitions()
    regions = [r for p in partitions for r in session.get_available_regions("lambda", p)]
    if (region := answer.lower()) in regions:
        return region
    near = difflib.get_close_matches(region, regions, n=1) or ["us-east-1"]
    raise ValueError(f"{answer!r} is no AWS region that has Lambda. {near[0]} is one.")


def checked_stack_name(answer: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]{0,127}", answer):
        raise ValueError(
            f"{answer!r} cannot name a stack. Start with a letter, and use up to 128 letters, "
            "digits and - only."
        )
    return answer
