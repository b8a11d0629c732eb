"""One purchase in the journal: its approvals, authorization, evidence and exceptions."""
