"""The catalogue of Prometheus metrics. Each worker exports those of its own jobs."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)

READ = Counter("headrace_events_read", "Events that intake accepted.", ["pipeline", "stream"])
SKIPPED = Counter("headrace_records_skipped", "Messages that the setting `only` left out.", ["pipeline"])
WRITTEN = Counter("headrace_results_written", "Results sent to Kafka.", ["pipeline"])
REJECTED = Counter("headrace_records_rejected", "Records sent to the rejected topic.", ["pipeline", "reason"])
DELIVERED = Counter("headrace_webhook_deliveries", "Attempts to call the webhook.", ["pipeline", "outcome"])
LATENCY = Histogram(
    "headrace_latency_seconds",
    "From the Kafka timestamp of a round's oldest record to the commit of its results.",
    ["pipeline"],
    buckets=_SECONDS,
)
QUERY_TIME = Histogram("headrace_query_seconds", "Time to answer over HTTP.", ["pipeline"], buckets=_SECONDS)
LAST_RECORD = Gauge(
    "headrace_last_record_timestamp_seconds", "When intake last accepted an event.", ["pipeline", "stream"]
)

# These are filled when they are scraped.
RUNNING = Gauge(
    "headrace_job_running",
    "1 while a job runs, 0 while it restores, retries or is stopped.",
    ["pipeline", "kind", "shard"],
)
LAG = Gauge("headrace_lag", "Records that wait for a job.", ["pipeline", "kind", "shard"])
CHECKPOINT_AGE = Gauge(
    "headrace_checkpoint_age_seconds",
    "For how long Redis has lacked some of a shard's state.",
    ["pipeline", "shard"],
)
STATE_BYTES = Gauge(
    "headrace_state_bytes", "The size of a shard's checkpoint in Redis.", ["pipeline", "shard"]
)
QUALITY = Gauge(
    "headrace_model_quality",
    "A model's running measures, tested before it learns.",
    ["pipeline", "shard", "measure"],
)
FORECAST = Gauge(
    "headrace_forecast",
    "Forecasts of the sensors that the setting gauges names.",
    ["sensor", "steps", "bound"],
)
SCRAPED = (RUNNING, LAG, CHECKPOINT_AGE, STATE_BYTES, QUALITY, FORECAST)
