"""The files of one training: its patches, its checkpoint, and in the end its model and curves."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from plastic_mapper.engine.errors import OutputError
from plastic_mapper.engine.learning.epochs import Checkpoint
from plastic_mapper.engine.learning.flights import Patch
from plastic_mapper.engine.learning.plots import save_curves
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.reporting import Reporter
from plastic_mapper.engine.staging import refuse_existing, staging_folder


def fingerprint(patches: Sequence[Patch], *settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for patch in patches:
        digest.update(f"{patch.flight} {patch.top} {patch.left} {patch.counts}".encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Workplace:
    out: Path
    scratch: Path

    def checkpoint(self, patches: Sequence[Patch], *settings: object) -> Checkpoint:
        return Checkpoint(self.out.with_suffix(".checkpoint"), fingerprint(patches, *settings))

    def deliver(self, model: Model) -> str:
        if curve := model.card.training.get("curve"):
            save_curves(self.out.with_name(f"{self.out.stem}_curves.png"), [curve])
        model.save(self.scratch / self.out.name)
        (self.scratch / self.out.name).replace(self.out)
        self.out.with_suffix(".checkpoint").unlink(missing_ok=True)
        return str(self.out.resolve())


@contextmanager
def workplace(out: Path, overwrite: bool, reporter: Reporter) -> Iterator[Workplace]:
    if out.suffix != ".safetensors":
        raise OutputError(out, "its ending names no model", "End it in .safetensors")
    if not overwrite:
        refuse_existing(out)
    with staging_folder(out, reporter) as scratch:
        yield Workplace(out, scratch)
