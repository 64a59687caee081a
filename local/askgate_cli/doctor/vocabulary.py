"""Every word that the report file can hold. None comes from a setting, a file or a server."""

import builtins
import pkgutil
from pathlib import Path
from typing import get_args

from askgate.auth.scopes import BOOKS_PARTS
from askgate.caveats import WarningCode
from askgate.codes import Code
from askgate_acumatica.books.dac.tables import TABLES
from askgate_acumatica.books.statements.forms import FORMS, SUBLEDGERS
from askgate_acumatica.settings import AcumaticaSettings
from askgate_cli.acumatica_setup.designs import FEEDS
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.facts import Cause

# Those that show a server's switches, because a setting turns them on or off.
OPTIONAL_TOOLS = (
    "acumatica_query_metrics",
    "acumatica_statement",
    "acumatica_search_schema",
    "acumatica_get_schema_entity",
    "acumatica_save_record",
    "acumatica_run_action",
    "create_record",
    "update_records",
    "run_action",
)
TIE_OUTS = (
    "Debits equal credits",
    "Each account's movements equal the change in its balance",
    "Debit balances equal credit balances",
    "At the beginning, debit balances equal credit balances",
    "Beginning balances and movements add up to ending balances",
    "Assets equal liabilities",
    "Net income equals the YTD net income account",
    "The aging equals the subledger's history",
    "The aging equals the documents' open balances",
    "The aging equals its control accounts in the ledger",
    "Each open bill is in the table of due dates",
    *(f"The {name} subledger equals the ledger" for name in SUBLEDGERS),
)
_MODULES = pkgutil.iter_modules([str(Path(__file__).parent)])

WORDS = frozenset(
    {
        *("ok", "warn", "fail", "skip", "note"),
        *("finished", "interrupted", "crashed"),
        *("acumatica", "dataverse", "queries", "oauth", "bearer"),
        *(check.name.lower() for check in Check),
        *get_args(Cause),
        *Code,
        *WarningCode,
        *OPTIONAL_TOOLS,
        *(name.upper() for name in AcumaticaSettings.model_fields),
        *(feed.name for feed in FEEDS),
        *(caption for feed in FEEDS for caption in feed.captions),
        *BOOKS_PARTS,
        *(table.name for table in TABLES.values()),
        *(name for table in TABLES.values() for name in table.columns),
        *FORMS,
        *TIE_OUTS,
        # For the place and the kind of a crash.
        *(module.name for module in _MODULES),
        *(name for name in dir(builtins) if name.endswith("Error")),
    }
)
