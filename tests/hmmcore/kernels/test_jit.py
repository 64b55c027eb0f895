import os
import tempfile

import pytest

from hmmcore.kernels.jit import _private_temporary_folder


def test_the_last_resort_cache_is_refused_unless_it_is_private(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = _private_temporary_folder()
    assert folder == tmp_path / f"hmmsuite-{os.getuid()}"
    folder.chmod(0o777)
    with pytest.raises(PermissionError):
        _private_temporary_folder()
    folder.rmdir()
    folder.symlink_to(tmp_path)
    with pytest.raises(PermissionError):
        _private_temporary_folder()
