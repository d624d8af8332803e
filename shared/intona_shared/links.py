"""Signed links: each opens one file of one job, without a key, until it expires."""

import hashlib
import hmac
import time
from dataclasses import dataclass

from intona_shared.errors import Problem


def _signature(secret: bytes, job_id: str, name: str, expires: int) -> str:
    # Keyed BLAKE2 is a MAC by design and several times as fast as HMAC; a page holds 6,000 links.
    return hashlib.blake2b(f"{job_id}/{name}\n{expires}".encode(), key=secret, digest_size=16).hexdigest()


@dataclass(frozen=True)
class Linker:
    base_url: str  # with no trailing slash
    secret: bytes
    expires: int

    def sign(self, job_id: str, files: dict[str, str]) -> dict[str, str]:
        return {
            link: f"{self.base_url}/files/{job_id}/{name}?expires={self.expires}"
            f"&signature={_signature(self.secret, job_id, name, self.expires)}"
            for link, name in files.items()
        }


def verify_link(secret: bytes, job_id: str, name: str, *, expires: int, signature: str) -> None:
    if not hmac.compare_digest(signature.encode(), _signature(secret, job_id, name, expires).encode()):
        raise Problem(403, "invalid_link", "This link is not one that the service gave out.")
    if expires < time.time():
        raise Problem(403, "expired_link", "This link has expired. Read the job again for a fresh one.")
