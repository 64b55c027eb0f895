"""Where each protein family and proteome is."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from hmmdata.dataset import GITHUB_FILES, PUBLIC_RECORD, Dataset
from hmmdata.sets.microbes.catalogue import list_microbes
from hmmdata.sets.microbes.genomes import GENOMES, MODEL_ORGANISMS
from hmmdata.sets.microbes.sources import list_genbank_files
from hmmdata.sets.proteins import alignments, profiles, proteomes

HMMER = f"{GITHUB_FILES}/EddyRivasLab/hmmer/hmmer-3.4"
AUGUSTUS = (
    f"{GITHUB_FILES}/Gaius-Augustus/Augustus/03cf0720a3d418ae4d4dfb6aa58d02add4fd20cd/docs/tutorial"
)
CHECKSUMS = {
    "globins4.sto": "8ebe534e622a992224c48f7c166accdf68a0aabfaed26c915932d56434656a85",
    "fn3.sto": "239fda955c5b6836b62288ec5c20bd6d16bea48739bd0ff8ef1574ec1da5d043",
    "RRM_1.sto": "21ba28a68df20abd9b253ca251d05bae3fcef187986df04c16628575e00e81df",
    "Pkinase.sto": "0c47730946f72ba51d4e0fb82c167e4b77c70b3eab45d08bd8e068ea04000726",
    "SMC_N.sto": "47b48fa46d00f0f2e98856fcc3e40874a271e76b09fa875ef98366004ddd7586",
    "PF00171_seed.txt": "62935426d52f95301a1f1a9d1e701dfe2b447a05d2caf12fbd39e06677930d08",
    "chr2R.2M-7M.aa": "c74052a94074efc84082651517cc089db84e617b0fe105bd500de197af16730e",
    "globins45.fa": "f22ab65168f200b80fc7c2d6e567c9ffe88f3ebd499fa93c31631e69ae7ed64c",
    "7LESS_DROME": "1daa8f4357d71b60f2fe464d748241c3661f295543068e0cd255030de89f5e39",
}


def list_proteins() -> Iterator[Dataset]:
    for name, url, size in [
        ("globins4", f"{HMMER}/tutorial/globins4.sto", 863),
        ("fn3", f"{HMMER}/tutorial/fn3.sto", 24_538),
        ("RRM_1", f"{HMMER}/testsuite/RRM_1.sto", 18_925),
        ("Pkinase", f"{HMMER}/tutorial/Pkinase.sto", 67_852),
        ("PF00171", f"{AUGUSTUS}/data/PF00171_seed.txt", 76_877),
        ("SMC_N", f"{HMMER}/testsuite/SMC_N.sto", 54_797),
    ]:
        is_stockholm = url.endswith(".sto")
        yield _describe_example(
            url,
            size,
            name=f"family-{name}",
            description=f"An alignment of the protein family {name}",
            path=f"genome/protein/{name}.sto.gz",
            convert=alignments.compress if is_stockholm else alignments.convert_fasta,
            content=None if is_stockholm else alignments.list_rows,
        )
    yield _describe_mixture()
    yield Dataset(
        name="pfam-subset",
        description="888 profiles of Pfam 35.0, with their cutoffs",
        path="genome/pfam/pfam.hmm.gz",
        source="https://www.ebi.ac.uk/interpro/download/pfam/",
        credit="Pfam 35.0",
        licence="CC0",
        # GECCO's 2,766 profiles include these, and are a seventh of the size of Pfam's own file.
        url="https://github.com/zellerlab/GECCO/releases/download/v0.10.3/Pfam.h3m.gz",
        size=42_000_000,
        convert=partial(profiles.extract, Path(__file__).with_name("pfam_subset.tsv")),
        content=profiles.list_content,
    )
    yield Dataset(
        name="sakai-proteins",
        description="The proteins of Escherichia coli O157:H7 Sakai, with their products' names",
        path="genome/pfam/sakai.faa.gz",
        source="https://www.ncbi.nlm.nih.gov/nuccore/NC_002695.1",
        credit="NCBI record NC_002695.1",
        licence=PUBLIC_RECORD,
        made_from=list_genbank_files(GENOMES["sakai"]),
        convert=proteomes.extract_translations,
        content=proteomes.list_products,
    )


def _describe_mixture() -> Dataset:
    examples = [
        _describe_example(
            url, size, name=name, description="Proteins", path=f"sources/proteins/{name}"
        )
        for url, size in [
            (f"{AUGUSTUS}/data/chr2R.2M-7M.aa", 749_684),
            (f"{HMMER}/tutorial/globins45.fa", 7_210),
            (f"{HMMER}/tutorial/7LESS_DROME", 19_087),
        ]
        for name in [url.rpartition("/")[2]]
    ]
    microbes = {dataset.name: dataset for dataset in list_microbes()}
    genomes = [GENOMES[name] for name in MODEL_ORGANISMS]
    return Dataset(
        name="proteins",
        description="13,916 proteins: of four bacteria, of the fruit fly, and 45 globins",
        path="genome/protein/proteins.faa.gz",
        source="https://www.ncbi.nlm.nih.gov/",
        credit="NCBI, ENA, and the examples of HMMER and AUGUSTUS",
        licence="public records, and as HMMER and AUGUSTUS state",
        made_from=(*examples, *(microbes[n] for g in genomes for n in (g.dna_name, g.genes_name))),
        convert=partial(proteomes.join, genomes),
        content=proteomes.list_letters,
    )


def _describe_example(url: str, size: int, **fields: Any) -> Dataset:
    return Dataset(
        source="http://hmmer.org/",
        credit="Pfam, and the examples of HMMER and AUGUSTUS",
        licence="as HMMER and AUGUSTUS state",
        url=url,
        sha256=CHECKSUMS[url.rpartition("/")[2]],
        size=size,
        **fields,
    )
