"""The checks that `ledger.verify` runs over a database or an export."""
