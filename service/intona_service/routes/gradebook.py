"""A job's rows as grades."""

import msgspec
from flask import Response

from intona.gradebook import make_gradebook
from intona_service.context import backend, owned_job
from intona_service.forms import ResultsQuery
from intona_service.routes.jobs import page_response
from intona_service.routing import Form, Routes
from intona_service.schemas import GradebookPageSchema
from intona_shared.store.rows import read_rows

routes = Routes("Gradebook", "Each student's grade, and the attempts that it counts.")


@routes.endpoint_at("GET", "/v1/jobs/<job_id>/gradebook", {200: GradebookPageSchema}, query=ResultsQuery)
def read_gradebook(query: Form, job_id: str) -> Response:
    """Page through a job's students and their grades

    By name. A student's best attempt at each sentence counts. Every page has all the `sentences`.
    """
    job = owned_job(job_id)
    rows = [row.result for row in read_rows(backend().database, job.id, 0, job.total)]
    gradebook = make_gradebook(rows)
    stop = query["cursor"] + query["limit"]
    return page_response(
        msgspec.to_builtins(gradebook.learners[query["cursor"] : stop]),
        query,
        stop if stop < len(gradebook.learners) else None,
        sentences=msgspec.to_builtins(gradebook.sentences),
    )
