"""Money for any vendor: a person pays, or has paid, and Earmark keeps the evidence."""
