import shutil

import numba
import pytest

from regprism.numerics.compiled import cached


def double(x):
    return 2 * x


def loads_from_the_cache():
    kernel = cached(numba.njit(double))
    assert kernel(21) == 42
    return bool(kernel.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [loads_from_the_cache(), loads_from_the_cache()] == [False, True]
    return tmp_path


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:99], lambda old: old[::-1]])
def test_a_damaged_cache_is_done_without_and_mended(cache, suffix, damage):
    (file,) = cache.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [loads_from_the_cache(), loads_from_the_cache()] == [False, True]


def test_a_cache_that_can_no_longer_be_written_is_done_without(cache):
    kernel = cached(numba.njit(double))
    (folder,) = cache.iterdir()
    shutil.rmtree(folder)
    folder.touch()
    assert kernel(21) == 42
