-- What receivables and payables have in common, in the terms of aging.sql.
-- Each name with a dollar sign stands for that of the one subledger, such as ar_history.
applications AS (
  SELECT $applications.AdjgDocType AS applying_type, $applications.AdjgRefNbr AS applying_number,
    $applications.AdjdDocType AS applied_type, $applications.AdjdRefNbr AS applied_number,
    $documents.sign($applications.AdjgDocType) AS applying_sign,
    $documents.sign($applications.AdjdDocType) AS applied_sign,
    $applications.AdjgFinPeriodID AS period, $applications.AdjgDocDate AS day,
    $applications.paid, $applications.settled,
    $applications.raises_applying, $applications.raises_applied
  FROM $applications
),

party_history AS (
  SELECT $history.$id AS party, $history.BranchID, $history.AccountID,
    $history.SubID, $history.FinPeriodID AS period, $history.owed
  FROM $history
),

parties AS (
  SELECT $parties.BAccountID AS party, $parties.$party AS code,
    $parties.${party}_name AS name
  FROM $parties
)
