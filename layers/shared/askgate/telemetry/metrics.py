"""CloudWatch metrics, gathered during an invocation and written as one log line at its end."""

from enum import StrEnum

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

NAMESPACE = "askgate"


class Metric(StrEnum):
    """The name of a CloudWatch metric."""

    CALLS = "Calls"
    CALL_TIME = "CallTime"
    REFUSALS = "Refusals"
    RATE_LIMITED = "RateLimited"
    TURNED_AWAY = "TurnedAway"
    SERVER_FAULTS = "ServerFaults"
    STATE_FAILURES = "StateFailures"
    UPSTREAM_TIME = "UpstreamTime"
    UPSTREAM_FAILURES = "UpstreamFailures"
    BACKGROUND_SCANS = "BackgroundScans"
    BACKGROUND_SCAN_FAILURES = "BackgroundScanFailures"
    BACKGROUND_ROWS = "BackgroundRows"
    SILENT_WORKERS = "SilentWorkers"
    REGISTRY_BUILDS = "RegistryBuilds"
    REGISTRY_BUILD_FAILURES = "RegistryBuildFailures"


_TIMES = (Metric.CALL_TIME, Metric.UPSTREAM_TIME)
_gathered: list[tuple[Metric, float]] = []


def record(metric: Metric, value: float = 1) -> None:
    _gathered.append((metric, value))


def flush(stack: str, family: str) -> None:
    """Alarms watch the whole stack, and the dashboard splits it by family."""
    if not _gathered:
        return
    line = EphemeralMetrics(namespace=NAMESPACE)
    line.add_dimension("stack", stack)
    line.add_dimensions(stack=stack, family=family)
    while _gathered:
        metric, value = _gathered.pop()
        unit = MetricUnit.Milliseconds if metric in _TIMES else MetricUnit.Count
        line.add_metric(metric.value, unit, value)
    line.flush_metrics()
