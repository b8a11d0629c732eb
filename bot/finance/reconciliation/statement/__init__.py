"""A bank's or card's statement, read from the file that the bank exports."""
