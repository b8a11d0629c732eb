"""From approval to the last cent."""
