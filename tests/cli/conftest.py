import pytest


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    """Each test works in a directory of its own, with a small spec in g.toml."""
    (tmp_path / "g.toml").write_text('[problem]\nkind = "gaussian"\n[grid]\nseeds = 2\nT = 10\n')
    monkeypatch.chdir(tmp_path)
    return tmp_path
