${name}_balances AS (
  SELECT frames.frame, '$name' AS subledger, $history.BranchID, $history.AccountID,
    arg_max($history.owed, $history.FinPeriodID) AS balance
  FROM $history JOIN frames ON $history.FinPeriodID <= frames.last
  GROUP BY frames.frame, $history.BranchID, $history.AccountID,
    $history.SubID, $history.$id
)
