"""Settings for tests that need a home."""

ADDRESS = {
    "label": "Head office",
    "first_name": "Front",
    "last_name": "Desk",
    "line1": "1 Example Way",
    "city": "Portland",
    "state": "OR",
    "postal_code": "97201",
    "phone": "5035550100",
}


OFFICE = {
    "label": "Office",
    "first_name": "Front",
    "last_name": "Desk",
    "line1": "12 Example Way",
    "city": "Boston",
    "state": "MA",
    "postal_code": "02134",
    "phone": "6175550142",
}
LEAST = {"mode": "test", "time_zone": "America/New_York", "offices": [OFFICE]}
