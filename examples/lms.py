"""Grade an LMS's "download all" ZIP: python examples/lms.py MODELS_FOLDER DOWNLOAD.zip

Needs INTONA_API_KEY, and INTONA_URL unless the service is on this machine. Writes grades.csv.
"""

import os
import sys
from pathlib import Path

import requests

URL = os.environ.get("INTONA_URL", "http://127.0.0.1:8000")
session = requests.Session()
session.headers["Authorization"] = f"Bearer {os.environ['INTONA_API_KEY']}"


def call(method, url, **options):
    answer = session.request(method, url, timeout=330, **options)
    if not answer.ok:
        sys.exit(f"{answer.json()['code']}: {answer.json()['detail']}")
    return answer


models, download = map(Path, sys.argv[1:])

# Once a term: the model recordings. Keep the id.
references = [("references", (path.name, path.read_bytes())) for path in sorted(models.iterdir())]
set_id = call("POST", f"{URL}/v1/reference-sets", files=references).json()["id"]

# For each assignment: the ZIP as the LMS gave it.
fields = {"reference_set": set_id, "name": "Week 3", "metadata": '{"course": "EN101"}'}
job = call("POST", f"{URL}/v1/batches", data=fields, files={"archive": download.read_bytes()}).json()
while job["finished_at"] is None:
    job = call("GET", job["links"]["self"], headers={"Prefer": "wait=30"}).json()

page_url = job["links"]["results"]
while page_url:
    page = call("GET", page_url).json()
    for row in page["results"]:
        print(row["student"], row["sent_no"], row["error"]["message"] if row["error"] else row["score"])
    page_url = page["next"]

Path("grades.csv").write_bytes(call("GET", job["links"]["grades"]).content)
