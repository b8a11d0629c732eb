"""What this process counts for Prometheus. No label holds a person, a purchase or outside text."""

from prometheus_client import Counter, Histogram

JOBS = Counter("earmark_jobs", "Jobs run, by how they ended.", ["kind", "outcome"])
JOB_SECONDS = Histogram(
    "earmark_job_seconds", "How long a job ran.", ["kind"], buckets=(0.05, 0.25, 1, 5, 20, 60)
)
ACKNOWLEDGEMENT_SECONDS = Histogram(
    "earmark_acknowledgement_seconds",
    "How long it took to store and acknowledge something from Slack.",
    buckets=(0.01, 0.05, 0.25, 1, 2, 3),
)
SLACK_CALLS = Counter("earmark_slack_calls", "Calls to Slack's Web API.", ["method", "outcome"])
PACED_SECONDS = Counter(
    "earmark_paced_seconds", "Time that calls waited to stay within a rate limit.", ["service"]
)
HOLDS = Counter("earmark_rate_limited", "Answers of 429 that all replicas obeyed.", ["service"])
TAKEN_OVER = Counter("earmark_jobs_taken_over", "Jobs that a dead or frozen replica left.")
