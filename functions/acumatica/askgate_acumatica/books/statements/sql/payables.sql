-- The payables, in the terms of aging.sql. A prepayment that is also a bill is only a request.
documents AS (
  SELECT ap_documents.DocType AS type, ap_documents.RefNbr AS number,
    ap_documents.VendorID AS party, ap_documents.BranchID,
    ap_documents.FinPeriodID AS period, ap_documents.ClosedFinPeriodID AS closed_in,
    ap_documents.DocDate AS day, ap_bills.DueDate AS due,
    ap_documents.DocType = 'INV' AND ap_bills.RefNbr IS NULL AS is_unlisted_bill,
    ap_documents.DocType = 'PPM' AND ap_bills.RefNbr IS NOT NULL AS is_request,
    ap_documents.sign, ap_documents.OrigDocAmt AS original, ap_documents.DocBal AS open_today
  FROM ap_documents
  LEFT JOIN ap_bills
    ON ap_bills.DocType = ap_documents.DocType AND ap_bills.RefNbr = ap_documents.RefNbr
)
