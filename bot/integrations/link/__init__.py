"""Link: each person's own wallet."""
