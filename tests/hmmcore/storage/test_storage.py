import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hmmcore
from hmmcore import (
    HMM,
    Categorical,
    Gaussian,
    GaussianMixture,
    InputError,
    ModelFileError,
    Poisson,
    StudentT,
    archive_kind,
    atomic_write,
    load,
    read_archive,
    write_archive,
)
from hmmcore.storage import archive as storage
from hmmcore.storage.migrations import upgrade
from reference import dense, random_model, random_rows

RNG = np.random.default_rng(0)
FAMILIES = [
    Gaussian(RNG.random(3), RNG.random(3)),
    Gaussian(RNG.random((3, 2)), np.tile(np.eye(2), (3, 1, 1)), tied=True),
    StudentT(RNG.random((3, 2)), RNG.random((3, 2)), [3, 4, 5]),
    Poisson(RNG.random(3)),
    Categorical(random_rows(RNG, (3, 4)).astype(np.float32), ["é", 1, "1", 2.5], unseen="1"),
    GaussianMixture(random_rows(RNG, (3, 2)), RNG.random((3, 2)), RNG.random((3, 2))),
]


@pytest.fixture
def saved(tmp_path):
    random_model(np.random.default_rng(0), FAMILIES[0]).save(tmp_path / "m.hmmz")
    return tmp_path / "m.hmmz"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("as_sparse", [False, True])
def test_round_trip_keeps_every_bit(tmp_path, family, as_sparse):
    made = random_model(np.random.default_rng(1), family, zeros=0.3, as_sparse=as_sparse)
    model = HMM(made.start, made.transitions, family, states=["a", "$b", 3])
    model.save(tmp_path / "first.hmmz")
    loaded = load(tmp_path / "first.hmmz")
    assert type(loaded.transitions) is type(model.transitions)
    assert loaded.states == model.states
    assert_array_equal(dense(loaded.transitions), dense(model.transitions))
    for name, value in family.parameters().items():
        assert_array_equal(getattr(loaded.emissions, name), value, strict=True)
    loaded.save(tmp_path / "second.hmmz")
    assert (tmp_path / "first.hmmz").read_bytes() == (tmp_path / "second.hmmz").read_bytes()


def test_an_apps_content_round_trips(tmp_path):
    content = {"$array": "text", "words": {"$": [1, None]}, "table": np.arange(3, dtype=np.uint8)}
    write_archive(tmp_path / "a.hmmz", "pos", content)
    assert archive_kind(tmp_path / "a.hmmz") == "pos"
    np.testing.assert_equal(read_archive(tmp_path / "a.hmmz", "pos"), content)
    with pytest.raises(ModelFileError, match="kind 'pos', not 'hmm'"):
        load(tmp_path / "a.hmmz")


def test_any_damaged_byte_is_noticed_or_harmless(saved):
    whole, expected = saved.read_bytes(), load(saved).log_likelihood([0.1, 0.5])
    refused = 0
    for position in range(len(whole)):
        saved.write_bytes(
            whole[:position] + bytes([whole[position] ^ 0x5A]) + whole[position + 1 :]
        )
        try:
            assert load(saved).log_likelihood([0.1, 0.5]) == expected
        except ModelFileError:
            refused += 1
    assert refused > len(whole) / 2


@pytest.mark.parametrize("fraction", [0, 0.3, 0.99])
def test_a_truncated_file_is_refused(saved, fraction):
    saved.write_bytes(saved.read_bytes()[: int(fraction * saved.stat().st_size)])
    with pytest.raises(ModelFileError, match="damaged"):
        load(saved)


def test_a_newer_file_asks_for_an_upgrade(saved):
    rewrite(saved, "model.json", lambda text: json.dumps(json.loads(text) | {"version": 99}))
    with pytest.raises(ModelFileError, match=r"version 99, newer.*upgrade"):
        load(saved)


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("0.npy", lambda _: npy(np.array([print], dtype=object)), "not a whole numeric array"),
        ("0.npy", lambda data: data.replace(b"(3,), }        ", b"(999999999,), }"), "not a whole"),
        ("0.npy", lambda _: npy(np.array([0.5, 0.5, 0.5])), "the sum of start"),
        ("model.json", lambda text: text.replace(b"Gaussian", b"os.system"), "family 'os.system'"),
        ("model.json", lambda _: b"[" * 100_000, "damaged"),
        ("model.json", lambda _: b"[]", "damaged"),
    ],
)
def test_what_is_loaded_is_checked(saved, member, change, message):
    rewrite(saved, member, change)
    with pytest.raises(ModelFileError, match=message):
        load(saved)


def test_the_size_limit_holds_both_ways(saved, monkeypatch):
    model = load(saved)
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    with pytest.raises(ModelFileError, match="too large"):
        load(saved)
    with pytest.raises(InputError, match="too large"):
        model.save(saved)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved):
    def fail_midway():
        with atomic_write(saved) as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    before = saved.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_replaced_file_keeps_its_permissions_and_its_links(saved):
    saved.chmod(0o600)
    (link := saved.with_name("link.hmmz")).symlink_to(saved)
    load(saved).save(link)
    assert link.is_symlink()
    assert saved.stat().st_mode & 0o777 == 0o600


def test_load_can_insist_on_a_family(saved):
    assert load(saved, Gaussian).emissions.means.shape == (3,)
    with pytest.raises(ModelFileError, match="has Gaussian emissions, not Poisson"):
        load(saved, Poisson)


def test_built_in_classes_are_saved_under_their_bare_names():
    classes = [getattr(hmmcore, name) for name in hmmcore.__all__]
    assert all(cls.saved_as == cls.__name__ for cls in classes if hasattr(cls, "saved_as"))


def test_every_built_in_class_loads_in_a_fresh_process():
    files = (Path(__file__).parents[2] / "released" / "version-1").glob("hmm-*.hmmz")
    code = "import sys, hmmcore; print(len([hmmcore.load(path) for path in sys.argv[1:]]))"
    assert int(subprocess.check_output([sys.executable, "-c", code, *files])) > 10


def test_a_version_1_manifest_gets_the_stable_names():
    def manifest(version, family):
        model = {"$hmm": {"family": family}}
        content = {"family": "hmmapps.table.family.Mixed", "all": [1, {"$dict": {"$hmm": [model]}}]}
        return {"version": version, "content": content}

    old = "hmmapps.table.family.Mixed"
    assert upgrade(manifest(1, old)) == manifest(2, "table.Mixed")
    assert upgrade(manifest(1, "Gaussian")) == manifest(2, "Gaussian")
    assert upgrade(manifest(2, old)) == manifest(2, old)


VERSION_1 = {
    "gaussian": Gaussian([[0, 1], [2, 3]], [[[1, 0.5], [0.5, 2]]] * 2, tied=True),
    "student_t": StudentT([0, 2], [1, 2], [3, 4]),
    "poisson": Poisson([1, 2]),
    "categorical": Categorical([[0.5, 0.5], [0.25, 0.75]], "ab", "missing"),
    "mixture": GaussianMixture([[0.5, 0.5], [0.25, 0.75]], [[0, 1], [2, 3]], [[1, 2], [3, 4]]),
}


@pytest.mark.parametrize("name", VERSION_1)
def test_files_of_format_1_open_whole(name):
    """These files are never to be written again: every later release must read them."""
    model = load(Path(__file__).parent / "saved" / f"version-1-{name}.hmmz")
    assert (model.start.tolist(), model.states) == ([1, 0], ("first", "second"))
    assert_array_equal(dense(model.transitions), [[0.75, 0.25], [0, 1]])
    np.testing.assert_equal(model.emissions.parameters(), VERSION_1[name].parameters())
