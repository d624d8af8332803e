"""Probes and metrics for the operator."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric

from intona_service.access import bearer_token, is_secret
from intona_service.context import backend, service
from intona_service.responses import json_response
from intona_service.routing import Routes
from intona_service.schemas import HealthSchema
from intona_shared.disk import has_room
from intona_shared.errors import Problem
from intona_shared.files import pack_key
from intona_shared.store.installation import read_installation
from intona_shared.store.metrics import Snapshot, read_snapshot

routes = Routes("Operation", "For load balancers and monitoring.", needs_key=False)


@routes.endpoint_at("GET", "/healthz", {200: HealthSchema})
def check_health() -> Response:
    """Whether this process answers"""
    return json_response({"status": "ok"})


@routes.endpoint_at("GET", "/readyz", {200: HealthSchema})
def check_readiness() -> Response:
    """Whether jobs can be accepted

    A backlog or a lost broker does not make the service unready.
    """
    ready_file = service().ready_file
    if ready_file and not ready_file.exists():
        raise Problem(503, "warming_up", "The workers are warming up.", retry_after=1)
    backend().blobs.size(pack_key(read_installation(backend().database).id))  # raises if either is away
    if not has_room(backend().settings.scratch):
        detail = "The data folder's disk has only its reserve left. Delete jobs, or enlarge it."
        raise Problem(503, "disk_full", detail, retry_after=30)
    return json_response({"status": "ready"})


@dataclass(frozen=True)
class _Collector:
    snapshot: Snapshot

    def _counted(self, family: str) -> dict[str, float]:
        counters = self.snapshot.counters.items()
        return {name.partition(":")[2]: value for name, value in counters if name.startswith(f"{family}:")}

    def collect(self) -> Iterator[Metric]:
        now = self.snapshot
        yield GaugeMetricFamily("intona_rows_waiting", "Accepted rows that have not ended.", now.rows_waiting)
        yield _gauge("queue_depth", "Tasks that no worker has begun.", now.queue_depth)
        yield _gauge("oldest_wait_seconds", "Age of the oldest queued task.", now.oldest_wait_seconds)
        rows = {"succeeded": 0.0, "failed": 0.0} | self._counted("rows")
        yield _counter("rows", "Rows that have ended.", "status", rows)
        yield _counter("stage_seconds", "Time that workers spent.", "stage", self._counted("seconds"))
        yield _counter("stage_runs", "Times that a stage ran.", "stage", self._counted("runs"))


def _gauge(name: str, about: str, by_queue: Mapping[str, float]) -> Metric:
    return _filled(GaugeMetricFamily(f"intona_{name}", about, labels=["queue"]), by_queue)


def _counter(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    return _filled(CounterMetricFamily(f"intona_{name}", about, labels=[label]), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[str, float]) -> Metric:
    for label, value in values.items():
        family.add_metric([label], value)
    return family


@routes.endpoint_at(
    "GET",
    "/metrics",
    {},
    problems=(401,),
    security=[{"key": []}],
    responses={200: {"description": "Prometheus text", "content": {"text/plain": {}}}},
)
def read_metrics() -> Response:
    """Prometheus metrics

    They count every owner's work, so they need the operator's `INTONA_METRICS_TOKEN`, not an API key.
    """
    if not is_secret(bearer_token(), backend().settings.metrics_token):
        raise Problem(401, "unauthorized", "Set INTONA_METRICS_TOKEN, and send it as the bearer token.")
    collector = _Collector(read_snapshot(backend().database))
    return Response(generate_latest(collector), content_type=CONTENT_TYPE_LATEST)
