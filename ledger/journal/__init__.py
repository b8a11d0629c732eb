"""The signed journal, its keys and the database that holds it."""
