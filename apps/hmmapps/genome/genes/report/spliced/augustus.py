"""Debian's AUGUSTUS, trained by `etraining` with the settings of a new species."""

import shutil
import subprocess
import tempfile
import weakref
from collections import defaultdict
from pathlib import Path

from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.model.spliced.model import STANDARD_CODE
from hmmapps.genome.genes.report.spliced.datasets import Dataset

_INSTALLATION = Path("/usr/share/augustus")


class Augustus:
    def __init__(self, dataset: Dataset) -> None:
        self._folder = folder = Path(tempfile.mkdtemp())
        weakref.finalize(self, shutil.rmtree, folder)
        config = folder / "config"
        for part in "model", "extrinsic", "parameters", "species/generic":
            shutil.copytree(_INSTALLATION / "config" / part, config / part)
        self._options = ["--species=own", f"--AUGUSTUS_CONFIG_PATH={config}"]
        _run("perl", _INSTALLATION / "scripts/new_species.pl", *self._options)
        self._options.append("--stopCodonExcludedFromCDS=false")
        (folder / "training.gb").write_text("".join(_format_genbank(dataset)))
        _run("etraining", *self._options, folder / "training.gb")

    def command(self, fasta: Path) -> list[str]:
        """Without sampling, which gives it posteriors but makes it several times slower."""
        return ["augustus", *self._options, "--softmasking=0", "--sample=0", str(fasta)]

    def __call__(self, genome: Genome) -> Annotation:
        fasta = self._folder / "input.fa"
        fasta.write_bytes(
            b"".join(b">%d\n%s\n" % (k, record.letters) for k, record in enumerate(genome.records))
        )
        exons = defaultdict(list)
        for row in (line.split("\t") for line in _run(*self.command(fasta)).splitlines()):
            if row[2:3] == ["CDS"]:
                exons[int(row[0]), row[6], row[8]].append((int(row[3]) - 1, int(row[4])))
        genes = [
            Gene(
                "",
                genome.records[k],
                tuple(parts),
                int(f"{sign}1"),
                False,
                False,
                1,
                1,
                STANDARD_CODE,
            )
            for (k, sign, _), parts in exons.items()
        ]
        return Annotation(genome, STANDARD_CODE, genes, is_spliced=True)


def _format_genbank(dataset: Dataset) -> list[str]:
    """Return a GenBank entry for each gene, with all of its record."""
    entries = []
    for number, gene in enumerate(dataset.reference):
        letters = dataset.genome.records[gene.record].letters.decode().lower()
        location = "join(" + ",".join(f"{start + 1}..{end}" for start, end in gene.exons) + ")"
        if gene.strand < 0:
            location = f"complement({location})"
        lines = [
            f"LOCUS       gene{number}   {len(letters)} bp  DNA",
            "FEATURES             Location/Qualifiers",
            f"     source          1..{len(letters)}",
            f"     CDS             {location}",
            "ORIGIN",
            *(f"{at + 1:9} {letters[at : at + 60]}" for at in range(0, len(letters), 60)),
        ]
        entries.append("\n".join([*lines, "//\n"]))
    return entries


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
