import builtins
import pickle
import sys
import threading

import pytest

from hmmapps import lazy_imports


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "heavy").mkdir()
    (tmp_path / "heavy" / "__init__.py").write_text("WEIGHT = 1")
    (tmp_path / "heavy" / "part.py").write_text("WEIGHT = 2")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in "heavy", "heavy.part":
        sys.modules.pop(name, None)


def test_a_module_is_imported_on_first_use(package):
    with lazy_imports():
        import heavy
        from heavy import part as renamed
    assert "heavy" not in sys.modules
    assert heavy.WEIGHT == 1
    assert "heavy.part" not in sys.modules
    assert renamed.WEIGHT == 2


def test_other_modules_import_as_usual_meanwhile(package):
    found = {}
    other = threading.Thread(target=exec, args=("from heavy import WEIGHT", found))
    with lazy_imports():
        other.start()
        other.join()
    assert found["WEIGHT"] == 1


def test_a_dotted_import_is_refused_and_the_usual_import_comes_back():
    before = builtins.__import__
    with pytest.raises(ImportError, match="from package import module"), lazy_imports():
        import heavy.part  # noqa: F401
    assert builtins.__import__ is before


def test_a_lazy_module_can_be_pickled_without_importing_it(package):
    with lazy_imports():
        import heavy
    copy = pickle.loads(pickle.dumps(heavy))
    assert "heavy" not in sys.modules
    assert copy.WEIGHT == 1
