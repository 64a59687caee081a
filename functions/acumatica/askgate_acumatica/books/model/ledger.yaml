# The general ledger. Its history has a row only for a period in which a balance moved.
system: acumatica
datasets:
  - name: gl_accounts
    source: books_Account
    primary_key: [AccountID]
    fields:
      - {name: account, expression: AccountCD, description: The account's code}
      - {name: account_name, expression: Description}
      - {name: account_class, expression: AccountClassID}
      - name: account_type
        description: Asset, Liability (which includes equity), Income or Expense
        expression: >
          CASE Type WHEN 'L' THEN 'Liability' WHEN 'I' THEN 'Income' WHEN 'E' THEN 'Expense'
          ELSE 'Asset' END
      - name: normal_side
        description: 1 where a debit raises the balance, and -1 where a credit does
        expression: CASE WHEN Type IN ('L', 'I') THEN -1 ELSE 1 END
      - name: is_net_income
        description: The YTD net income account, which repeats all income and expense
        expression: IsYtdNetIncome
      - name: closes_yearly
        description: Its balance starts at zero in each fiscal year
        expression: Type IN ('I', 'E') OR IsYtdNetIncome
  - name: gl_subaccounts
    source: books_Sub
    primary_key: [SubID]
    fields:
      - {name: subaccount, expression: SubCD}
  - name: gl_history
    description: Posted movements and balances of the actual ledger, by period
    source: books_GLHistory
    filter: BalanceType = 'A'
    primary_key: [LedgerID, BranchID, AccountID, SubID, FinPeriodID]
    period: FinPeriodID
    calendar: gl_periods
    fields:
      - {name: currency, expression: gl_ledgers.ledger_currency, role: currency}
      - {name: posted_account, expression: gl_accounts.account}
      - {name: debit, expression: FinPtdDebit, currency: currency}
      - {name: credit, expression: FinPtdCredit, currency: currency}
      # Both are positive on the account's normal side.
      - {name: beginning, expression: FinBegBalance, currency: currency}
      - {name: ending, expression: FinYtdBalance, currency: currency}
  - name: gl_budget
    source: books_GLHistory
    filter: BalanceType = 'B'
    primary_key: [LedgerID, BranchID, AccountID, SubID, FinPeriodID]
    period: FinPeriodID
    fields:
      - {name: currency, expression: gl_ledgers.ledger_currency, role: currency}
      - {name: budget_ledger, expression: gl_ledgers.ledger}
      - {name: budgeted, expression: FinPtdDebit - FinPtdCredit, currency: currency}
  - name: gl_journal
    description: Posted journal lines of the actual ledger
    source: books_GLTran
    filter: Posted AND gl_ledgers.BalanceType = 'A'
    primary_key: [Module, BatchNbr, LineNbr]
    date: TranDate
    period: FinPeriodID
    fields:
      - {name: currency, expression: gl_ledgers.ledger_currency, role: currency}
      - {name: posted_account, expression: gl_accounts.account}
      - {name: document, expression: RefNbr}
      - {name: narrative, expression: TranDesc}
      - {name: debit, expression: DebitAmt, currency: currency}
      - {name: credit, expression: CreditAmt, currency: currency}
relationships:
  - {name: history_ledger, from: gl_history, to: gl_ledgers, from_columns: LedgerID, to_columns: LedgerID}
  - {name: history_branch, from: gl_history, to: gl_branches, from_columns: BranchID, to_columns: BranchID}
  - {name: history_account, from: gl_history, to: gl_accounts, from_columns: AccountID, to_columns: AccountID}
  - {name: history_sub, from: gl_history, to: gl_subaccounts, from_columns: SubID, to_columns: SubID}
  - {name: budget_book, from: gl_budget, to: gl_ledgers, from_columns: LedgerID, to_columns: LedgerID}
  - {name: budget_branch, from: gl_budget, to: gl_branches, from_columns: BranchID, to_columns: BranchID}
  - {name: budget_account, from: gl_budget, to: gl_accounts, from_columns: AccountID, to_columns: AccountID}
  - {name: budget_sub, from: gl_budget, to: gl_subaccounts, from_columns: SubID, to_columns: SubID}
  - {name: journal_ledger, from: gl_journal, to: gl_ledgers, from_columns: LedgerID, to_columns: LedgerID}
  - {name: journal_branch, from: gl_journal, to: gl_branches, from_columns: BranchID, to_columns: BranchID}
  - {name: journal_account, from: gl_journal, to: gl_accounts, from_columns: AccountID, to_columns: AccountID}
  - {name: journal_sub, from: gl_journal, to: gl_subaccounts, from_columns: SubID, to_columns: SubID}
metrics:
  - name: revenue
    description: All income accounts that the user sees, as posted. income_statement proves it.
    expression: SUM(gl_history.credit - gl_history.debit) FILTER (WHERE gl_accounts.account_type = 'Income')
    drills_to: journal_revenue
  - name: expenses
    description: All expense accounts that the user sees, as posted. income_statement proves it.
    expression: SUM(gl_history.debit - gl_history.credit) FILTER (WHERE gl_accounts.account_type = 'Expense')
    drills_to: journal_expenses
  - name: net_income
    description: Revenue less expenses, of the accounts that the user sees. income_statement proves it.
    expression: >
      SUM(gl_history.credit - gl_history.debit)
      FILTER (WHERE gl_accounts.account_type IN ('Income', 'Expense'))
    drills_to: journal_net_income
  - name: account_balance
    description: >
      The posted balance at the end of the time, positive on the account's normal side.
      balance_sheet proves it. For the lines that moved it, drill into journal_amount by account.
    expression: SUM(gl_history.ending)
    balance: carried
    restarts_yearly: gl_accounts.closes_yearly
    split_by: [gl_accounts.account_type]
  - name: cash
    description: >
      The ledger's balance of the accounts that have a cash account, less overdrafts and cards.
      It is not the bank's balance. For the lines that moved it, drill into journal_cash.
    expression: SUM(gl_history.ending * gl_accounts.normal_side) FILTER (WHERE gl_accounts.IsCashAccount)
    balance: carried
  - name: budget_revenue
    description: The released budget of the income accounts. No tie-out checks it.
    expression: SUM(-gl_budget.budgeted) FILTER (WHERE gl_accounts.account_type = 'Income')
    split_by: [gl_budget.budget_ledger]
  - name: budget_expenses
    description: The released budget of the expense accounts. No tie-out checks it.
    expression: SUM(gl_budget.budgeted) FILTER (WHERE gl_accounts.account_type = 'Expense')
    split_by: [gl_budget.budget_ledger]
  - name: journal_amount
    description: Debits less credits of journal lines. Drill into it for what moved any account.
    expression: SUM(gl_journal.debit - gl_journal.credit)
  - name: journal_revenue
    description: Revenue, from journal lines. It is slower, and also goes by dates.
    expression: SUM(gl_journal.credit - gl_journal.debit) FILTER (WHERE gl_accounts.account_type = 'Income')
  - name: journal_expenses
    description: Expenses, from journal lines
    expression: SUM(gl_journal.debit - gl_journal.credit) FILTER (WHERE gl_accounts.account_type = 'Expense')
  - name: journal_net_income
    description: Net income, from journal lines
    expression: >
      SUM(gl_journal.credit - gl_journal.debit)
      FILTER (WHERE gl_accounts.account_type IN ('Income', 'Expense'))
  - name: journal_cash
    description: The change in cash, from journal lines
    expression: SUM(gl_journal.debit - gl_journal.credit) FILTER (WHERE gl_accounts.IsCashAccount)
