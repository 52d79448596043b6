"""What the three kinds of server have in common."""

import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from .layout import Layout
from .network import Address
from .process import Command, Process
from .security import Security


class Server(ABC):
    """One server process, with a folder for its settings, data, log and pid file."""

    pom: ClassVar[str]

    def __init__(self, root: Path, layout: Layout, name: str, address: Address, peer_address: Address) -> None:
        self.name = name
        self.address = address
        self.peer_address = peer_address
        self.folder = root / name
        self.log_file = self.folder / "log"
        self.process = Process(self.folder / "pid")
        self.security = Security.of(root) if layout.secure else None

    @abstractmethod
    def prepare(self, files: Path) -> Command:
        """Write the settings, and return the command that runs the downloaded `files` in the foreground."""

    @abstractmethod
    def answers(self, members: int) -> bool:
        """Whether it serves a request that needs this many members of its cluster. May raise OSError for no."""

    def make_accounts(self) -> None:  # noqa: B027
        """Called while it runs but does not answer, for accounts that settings cannot give. May raise OSError."""

    def wipe(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)
