-- YTD net income is left out, since the income and expense that it repeats are in.
lines AS (
  SELECT frame, $by AS part, 0 AS section, account, account_name AS description,
    beginning, debit, credit, ending
  FROM ledger AS source WHERE NOT is_net_income AND $in_scope
),

totals AS (FROM lines),

tests AS (
  FROM movement_tests
  UNION ALL
  SELECT frame, BranchID, 'Debit balances equal credit balances', NULL,
    if(side = 1, ending, 0), if(side = -1, -ending, 0)
  FROM ledger WHERE NOT is_net_income
  UNION ALL
  SELECT frame, BranchID, 'Beginning balances and movements add up to ending balances',
    AccountID::VARCHAR, (beginning + debit - credit) * side, ending * side
  FROM ledger WHERE is_one_year AND NOT is_net_income
  UNION ALL
  -- Over a year end they do not add up, so the beginning needs a proof of its own.
  SELECT frame, BranchID, 'At the beginning, debit balances equal credit balances', NULL,
    if(side = 1, beginning, 0), if(side = -1, -beginning, 0)
  FROM ledger WHERE NOT is_one_year AND NOT is_net_income
)
