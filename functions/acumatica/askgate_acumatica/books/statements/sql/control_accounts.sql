-- An aging beside its control accounts. That is fair only if all of it lies on such accounts.
control_accounts AS (
  SELECT gl_accounts.AccountID, gl_accounts.normal_side * $side AS side
  FROM gl_accounts WHERE gl_accounts.ControlAccountModule = '$module'
),

controlled AS (
  SELECT frames.frame, gl_history.LedgerID, gl_history.BranchID, gl_history.AccountID,
    gl_history.SubID, arg_max(gl_history.ending * side, gl_history.FinPeriodID) AS owed
  FROM gl_history
  JOIN control_accounts ON control_accounts.AccountID = gl_history.AccountID
  JOIN frames ON gl_history.FinPeriodID <= frames.last
  JOIN frame_ledgers
    ON frame_ledgers.frame = frames.frame AND frame_ledgers.LedgerID = gl_history.LedgerID
  GROUP BY ALL
),

findings AS (
  SELECT frame, BranchID, 'The aging equals its control accounts in the ledger' AS name,
    NULL AS item, lhs, rhs
  FROM (
    SELECT frame, BranchID, balance AS lhs, 0 AS rhs FROM aged
    UNION ALL
    SELECT frame, BranchID, 0, owed FROM controlled
  )
  WHERE frame NOT IN (
    SELECT frame FROM recorded
    WHERE owed <> 0 AND AccountID NOT IN (SELECT AccountID FROM control_accounts)
  )
)
