-- A document's balance is its original amount, changed by each application up to the frame's end.
-- A void is a later application with a negative amount, so it leaves earlier periods as they were.
changes AS (
  SELECT type, number, period, day, type AS other_type, sign,
    if(is_request, 0, original * sign) AS amount
  FROM documents
  UNION ALL
  -- What a document gave to another. One that is applied to itself counts once.
  SELECT applying_type, applying_number, period, day, applied_type, applied_sign,
    paid * CASE WHEN applying_type = applied_type AND applying_number = applied_number
                THEN -applying_sign
                WHEN raises_applying THEN 1 ELSE applied_sign END
  FROM applications
  UNION ALL
  -- What it received from another.
  SELECT applied_type, applied_number, period, day, applying_type, applying_sign,
    settled * if(raises_applied, 1, applying_sign)
  FROM applications WHERE applying_type <> applied_type OR applying_number <> applied_number
),

balances AS (
  SELECT frames.frame, frames.kind, documents.type, documents.number, documents.party,
    documents.BranchID, documents.day, documents.due, documents.is_unlisted_bill,
    documents.is_request,
    documents.open_today * documents.sign AS open_today,
    frames.day - documents.due AS days_late,
    sum(changes.amount) AS balance,
    min(changes.other_type) FILTER (changes.sign IS NULL) AS unknown_type
  FROM documents
  JOIN changes ON changes.type = documents.type AND changes.number = documents.number
  JOIN frames ON CASE frames.kind
    WHEN 'period' THEN greatest(documents.period, changes.period) <= frames.last
      AND coalesce(documents.closed_in > frames.last, TRUE)
    WHEN 'date' THEN greatest(documents.day, changes.day) <= frames.day
    ELSE TRUE END
  GROUP BY ALL
),

-- Credits, and documents without a due date, are current.
aged AS (
  SELECT balances.*, if(balance < 0, 0, coalesce(days_late, 0)) AS age
  FROM balances WHERE balance <> 0
),

lines AS (
  SELECT frame, $by AS part, 0 AS section, parties.code AS $party, parties.name,
    type AS docType, number AS document, day AS docDate, due AS dueDate,
    if(age <= 0, balance, 0) AS "current",
    if(age BETWEEN 1 AND 30, balance, 0) AS days1To30,
    if(age BETWEEN 31 AND 60, balance, 0) AS days31To60,
    if(age BETWEEN 61 AND 90, balance, 0) AS days61To90,
    if(age > 90, balance, 0) AS over90,
    balance
  FROM aged AS source LEFT JOIN parties ON parties.party = source.party WHERE $in_scope
),

totals AS (FROM lines),

-- The subledger's own record of each balance, which skips quiet periods.
recorded AS (
  SELECT frames.frame, party, BranchID, AccountID, SubID, arg_max(owed, period) AS owed
  FROM party_history JOIN frames ON frames.kind <> 'date' AND period <= frames.last
  GROUP BY ALL
),

-- No history stands behind a date, so there the same rule is run to today and proved.
tests AS (
  SELECT frame, BranchID, 'The aging equals the subledger''s history' AS name,
    concat(party, ' ', BranchID) AS item, lhs, rhs
  FROM (
    SELECT frame, BranchID, party, balance AS lhs, 0 AS rhs FROM aged WHERE kind <> 'date'
    UNION ALL
    SELECT frame, BranchID, party, 0, owed FROM recorded
  )
  UNION ALL
  -- A request shows an open balance before anything is paid.
  SELECT frame, BranchID, 'The aging equals the documents'' open balances',
    concat(type, ' ', number), balance, open_today
  FROM balances WHERE kind = 'today' AND NOT is_request
  UNION ALL
  -- Any other would pass for current. This test is listed only where it fails.
  SELECT frame, BranchID, 'Each open bill is in the table of due dates',
    concat(type, ' ', number), balance, 0
  FROM aged WHERE is_unlisted_bill AND kind <> 'today'
),

unknown_types AS (
  SELECT DISTINCT unknown_type FROM balances AS source WHERE unknown_type IS NOT NULL AND $in_scope
)
