"""What a run measures with: the programs, the sizes and the data."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

BENCHES = Path(__file__).parent.parent
CAPTURE = BENCHES / "invoices.cdl"


@dataclass(frozen=True)
class Data:
    old: Path
    new: Path
    capture: Path

    @property
    def events(self) -> Path:
        return self.old.with_name("events.jsonl")

    @property
    def megabytes(self) -> float:
        return self.new.stat().st_size / 1e6


@dataclass(frozen=True)
class Bench:
    binaries: Path
    folder: Path
    items: int
    rounds: int
    chart: Path | None

    @property
    def cdl(self) -> Path:
        return self.binaries / "cdl"

    @property
    def cdl_with_kafka(self) -> Path:
        return self.binaries / "cdl-kafka"

    @property
    def peers(self) -> Path:
        return self.binaries / "snapshot-peers"

    def generate(self, items: int, churn: int, layout: str = "compact") -> Data:
        """Puts two snapshots in the folder, in place of all that was there."""
        for stale in self.folder.iterdir():
            stale.unlink()
        command = [str(self.peers), "generate", str(self.folder), str(items), str(churn), layout]
        subprocess.run(command, check=True)
        setting = {"pretty": "items invoices", "stamped": "omit fetchedAt"}.get(layout)
        capture = self.capture("invoices", *source("file", setting) if setting else [])
        return Data(next(self.folder.glob("old.*")), next(self.folder.glob("new.*")), capture)

    def capture(self, name: str, *lines: str) -> Path:
        """The invoice capture, with more lines."""
        path = self.folder / f"{name}.cdl"
        path.write_text(CAPTURE.read_text() + "".join(f"  {line}\n" for line in lines))
        return path


def source(kind: str, *settings: str) -> list[str]:
    return [f"source {kind}", *(f"  {setting}" for setting in settings)]
