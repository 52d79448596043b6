"""How many servers there are, and on which ports."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .errors import ServiceError

SIZES = (1, 3)
# Keeps the highest port below the range that Linux hands to outgoing connections.
MAX_PORT_OFFSET = 10_000


@dataclass(frozen=True)
class Layout:
    """Chosen once per state folder, because the stored data depends on it."""

    nodes: int = 1
    brokers: int = 1
    port_offset: int = 0
    secure: bool = False

    def __post_init__(self) -> None:
        if self.nodes not in SIZES or self.brokers not in SIZES:
            raise ServiceError("--nodes and --brokers must be 1 or 3")
        if not 0 <= self.port_offset <= MAX_PORT_OFFSET:
            raise ServiceError(f"--port-offset must be between 0 and {MAX_PORT_OFFSET}")

    def __str__(self) -> str:
        secure = " --secure" if self.secure else ""
        return f"--nodes {self.nodes} --brokers {self.brokers} --port-offset {self.port_offset}{secure}"

    @classmethod
    def load(cls, path: Path) -> Layout | None:
        return cls(**json.loads(path.read_text())) if path.exists() else None

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n")
