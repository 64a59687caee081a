-- The receivables, in the terms of aging.sql.
documents AS (
  SELECT ar_documents.DocType AS type, ar_documents.RefNbr AS number,
    ar_documents.CustomerID AS party, ar_documents.BranchID,
    ar_documents.FinPeriodID AS period, ar_documents.ClosedFinPeriodID AS closed_in,
    ar_documents.DocDate AS day, ar_documents.DueDate AS due, FALSE AS is_request,
    FALSE AS is_unlisted_bill,
    ar_documents.sign, ar_documents.OrigDocAmt AS original, ar_documents.DocBal AS open_today
  FROM ar_documents
)
