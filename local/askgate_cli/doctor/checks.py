"""The catalogue of doctor's checks."""

from dataclasses import dataclass
from enum import StrEnum


class Check(StrEnum):
    """The value is the title on the screen. The report file has the name, in lower case."""

    # The endpoint
    ENDPOINT = "Endpoint"
    STREAM = "GET"
    CHALLENGE_HEADER = "Challenge header"
    DISCOVERY = "Discovery"
    MODE = "Mode"
    DISCOVERY_BY_HEADER = "Discovery by the header"
    DISCOVERY_WITHOUT_HEADER = "Discovery without the header"
    DISCOVERY_AT_ROOT = "Discovery at the root"
    AUTHORIZATION_SERVER = "Authorization server"
    CLAUDE = "Claude"
    CHATGPT = "ChatGPT"
    CLAUDE_SIGN_IN = "Claude's sign-in"
    CHATGPT_SIGN_IN = "ChatGPT's sign-in"
    SIGN_IN_AND_TOOLS = "Sign-in and tools"
    REFRESH = "Refresh"
    SIGN_IN = "Sign-in"
    TOOLS = "Tools"
    SCHEMAS = "Schemas"
    SERVER_GATE = "Server's gate"

    # Acumatica and its inquiries
    SETTINGS = "Settings"
    RELEASE = "Release"
    ACUMATICA = "Acumatica"
    ACUMATICA_SIGN_IN = "Acumatica sign-in"
    LICENCE_SEAT = "Licence seat"
    TENANT = "Tenant"
    CLIENT_ID = "Client ID"
    CANARY = "Canary"
    FEED = "Feed"
    GATE = "Gate"
    SERVER_LIST = "Server's list"
    PARAMETERS = "Parameters"
    INQUIRY = "Inquiry"
    TOOLSET_FILES = "Toolset files"
    SAVED_QUERY = "Query"
    COUNT = "$count"
    SPEED = "Speed"

    # Entities
    ENTITY_ENDPOINT = "Entity endpoint"
    ENTITIES = "Entities"
    ENTITY = "Entity"
    ENTITY_KEYS = "Entity keys"
    WRITABLE = "Writable"

    # The books
    BOOKS = "Books"
    TABLE = "Table"
    TABLE_PAGES = "Pages of a table"
    STATEMENT = "Statement"

    # The operator's model
    MODEL = "Model"
    MODEL_FILES = "Model files"
    METRIC = "Metric"
    DATASET = "Dataset"
    MODEL_CHECK = "Check"

    def titled(self, title: str) -> "TitledCheck":
        return TitledCheck(self, title)


@dataclass(frozen=True)
class TitledCheck:
    """A check of one thing. Its `title` names that thing, so only the screen shows it."""

    check: Check
    title: str

    def __str__(self) -> str:
        return self.title
