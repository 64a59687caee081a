"""What a table's columns hold and mean, in terms that belong to no one system."""

from enum import StrEnum

import msgspec

from askgate.odata.types import Kind

# Among the types of accounts, that of the one which repeats all income and expenses.
NET_INCOME = "YTD Net Income"


class Basis(StrEnum):
    """Where a column's meaning comes from. A guess never withholds an answer or gives a formula."""

    # The operator said so.
    DECLARED = "declared"
    # The vendor documents it for that field of that table.
    KNOWN = "known"
    # The column's name suggests it.
    GUESSED = "guessed"


class Role(StrEnum):
    """What a column means to a bookkeeper."""

    MONEY = "money"
    QUANTITY = "quantity"
    PERCENTAGE = "percentage"
    EXCHANGE_RATE = "exchange_rate"
    CURRENCY = "currency"
    PERIOD = "period"
    LINE_NUMBER = "line_number"
    DOCUMENT_TYPE = "document_type"
    DOCUMENT_NUMBER = "document_number"
    # The number of the document that this one replaces, as an installment does.
    REPLACED_NUMBER = "replaced_number"
    STATUS = "status"
    LEDGER = "ledger"


class Meaning(StrEnum):
    """What a label of a document type or of a status says about its row."""

    # Types of opposite effect, such as an invoice and a credit memo.
    INCREASE = "increase"
    DECREASE = "decrease"
    # A type that may reverse a void document, such as a voided payment. The two count together.
    REVERSAL = "reversal"
    # A type that is not what its table is totalled for, such as a quote among orders.
    UNLIKE = "unlike"
    # Voided, cancelled or deleted. Its amounts do not count, unless a reversal's do too.
    VOID = "void"
    # Not released, so that it is not in the books.
    DRAFT = "draft"
    # Superseded by a later copy, such as a revised quote.
    REPLACED = "replaced"
    # Out of use. The system's own lists leave it out, so a count of rows may mislead too.
    INACTIVE = "inactive"


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    """One column of a table. `kind` never depends on which rows are read."""

    name: str
    kind: Kind
    is_key: bool = False
    masked: bool = False
    # The system can neither filter nor sort by it.
    calculated: bool = False
    # Its values have passed through a float.
    approximate: bool = False
    # Its date-times belong to no time zone, and are never converted.
    wall_clock: bool = False
    # The system compares its texts without their accents.
    ignores_accents: bool = False
    # A key or a code: a value that is shaped like a social security number is kept.
    is_code: bool = False
    # REDACT_SKIP names it, so none of its values is masked.
    exempt: bool = False
    # The columns that say what each row's value is, which may mark it as sensitive.
    named_by: tuple[str, ...] = ()
    role: Role | None = None
    # Of its role, its labels, and its ties to other columns.
    basis: Basis = Basis.GUESSED
    # For money, the column that names its currency.
    currency: str | None = None
    # It is in each row's own currency, which no column names.
    currency_unknown: bool = False
    # For a quantity, the column that names its unit.
    unit: str | None = None
    # The column that has the same amount in the base currency or the base unit.
    in_base: str | None = None
    # The document type whose labels are known to give this amount its sign.
    signed_by: str | None = None
    # No document type gives it a sign: it is a debit, a credit, or signed already.
    ignores_type: bool = False
    # For a debit, the column with the credit, and the other way round.
    offset_by: str | None = None
    # For a balance, the period or date at which it stands.
    balance_at: str | None = None
    # It shows today's state, such as an open balance, whatever the row's date is.
    is_current: bool = False
    # In a dataset, what its maker's rows proved against a sum of all its values: code and problem.
    sum_faults: tuple[tuple[str, str], ...] = ()
    # For a name, the column with the key of the record that bears it.
    identified_by: str | None = None
    # The keys of what its value may belong to, such as a line's order, coarsest first.
    # The rows must confirm a grain, and a declared one needs less proof.
    grains: tuple[tuple[str, ...], ...] = ()
    grain_is_declared: bool = False
    # For a document type or a status, what its values mean. They are matched as text, in any case.
    labels: tuple[tuple[str, Meaning], ...] = ()
    # Those of its labels whose meaning is only a guess here, whatever `basis` says.
    guessed_labels: tuple[str, ...] = ()
    # The status that this column tells as well, such as by its label or its reason.
    tells: str | None = None
    # For the flag of released rows, that of pre-released ones. They count too, unless void.
    prereleased_by: str | None = None

    @property
    def is_certain(self) -> bool:
        return self.basis is not Basis.GUESSED

    def labelled(self, meaning: Meaning) -> list[str]:
        return [label for label, means in self.labels if means is meaning]


class Schema(msgspec.Struct, frozen=True):
    """A table's columns in order, masked ones included."""

    columns: tuple[Column, ...]

    @property
    def keys(self) -> list[str]:
        return [column.name for column in self.columns if column.is_key]

    @property
    def filterable_keys(self) -> list[Column]:
        """All of the keys, or none if a filter cannot name one of them."""
        keys = [column for column in self.columns if column.is_key]
        return [] if any(key.masked or key.calculated for key in keys) else keys

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.name: column.kind for column in self.columns}

    @property
    def unmasked(self) -> list[Column]:
        return [column for column in self.columns if not column.masked]
