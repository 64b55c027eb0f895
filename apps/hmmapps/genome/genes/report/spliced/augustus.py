"""Debian's AUGUSTUS, trained by `etraining` with the settings of a new species."""

import shutil
import subprocess
import tempfile
import weakref
from collections import defaultdict
from pathlib import Path

from hmmapps.genome.genes.formats.gene import Annotation, Gene
from hmmapps.genome.genes.formats.genome import Genome
from hmmapps.genome.genes.model.spliced.model import CODE
from hmmapps.genome.genes.report.spliced.cases import Case

_SHARED = Path("/usr/share/augustus")


class Augustus:
    def __init__(self, case: Case) -> None:
        self._folder = folder = Path(tempfile.mkdtemp())
        weakref.finalize(self, shutil.rmtree, folder)
        config = folder / "config"
        for part in "model", "extrinsic", "parameters", "species/generic":
            shutil.copytree(_SHARED / "config" / part, config / part)
        self._options = ["--species=own", f"--AUGUSTUS_CONFIG_PATH={config}"]
        _run("perl", _SHARED / "scripts/new_species.pl", *self._options)
        self._options.append("--stopCodonExcludedFromCDS=false")
        (folder / "known.gb").write_text("".join(_genbank(case)))
        _run("etraining", *self._options, folder / "known.gb")

    def command(self, fasta: Path) -> list[str]:
        """Without sampling, which gives it posteriors but makes it several times slower."""
        return ["augustus", *self._options, "--softmasking=0", "--sample=0", str(fasta)]

    def __call__(self, genome: Genome) -> Annotation:
        fasta = self._folder / "input.fa"
        fasta.write_bytes(
            b"".join(b">%d\n%s\n" % (k, own.letters) for k, own in enumerate(genome.records))
        )
        parts = defaultdict(list)
        for row in (line.split("\t") for line in _run(*self.command(fasta)).splitlines()):
            if row[2:3] == ["CDS"]:
                parts[int(row[0]), row[6], row[8]].append((int(row[3]) - 1, int(row[4])))
        genes = [
            Gene("", genome.records[k], tuple(own), int(f"{sign}1"), False, False, 1, 1, CODE)
            for (k, sign, _), own in parts.items()
        ]
        return Annotation(genome, CODE, genes, is_spliced=True)


def _genbank(case: Case) -> list[str]:
    """An entry for each gene, with all of its record."""
    entries = []
    for number, gene in enumerate(case.known):
        letters = case.genome.records[gene.record].letters.decode().lower()
        place = "join(" + ",".join(f"{start + 1}..{end}" for start, end in gene.exons) + ")"
        lines = [
            f"LOCUS       gene{number}   {len(letters)} bp  DNA",
            "FEATURES             Location/Qualifiers",
            f"     source          1..{len(letters)}",
            f"     CDS             {place if gene.strand > 0 else f'complement({place})'}",
            "ORIGIN",
            *(f"{at + 1:9} {letters[at : at + 60]}" for at in range(0, len(letters), 60)),
        ]
        entries.append("\n".join([*lines, "//\n"]))
    return entries


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
