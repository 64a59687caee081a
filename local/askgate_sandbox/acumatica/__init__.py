"""A simulated Acumatica: its Generic Inquiries over OData, with their known misbehaviour."""

from askgate_sandbox.acumatica.design import Column, Parameter
from askgate_sandbox.acumatica.inquiry import Inquiry
from askgate_sandbox.acumatica.sandbox import AcumaticaSandbox

__all__ = ["AcumaticaSandbox", "Column", "Inquiry", "Parameter"]
