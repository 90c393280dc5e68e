"""Living in somebody else's program."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from surveys import assert_same, ratings
from threadpoolctl import threadpool_info, threadpool_limits

import regprism
from regprism import parallel
from regprism.parallel import one_blas_thread


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_threads_that_overlap_restore_the_blas_threads():
    entered, may_leave = threading.Event(), threading.Event()

    def overlap():
        with one_blas_thread():
            entered.set()
            may_leave.wait()

    with threadpool_limits(2, "blas"):
        other = threading.Thread(target=overlap)
        with one_blas_thread():
            other.start()
            entered.wait()
            limited = blas_threads()
        may_leave.set()
        other.join()
        assert (limited, blas_threads()) == ({1}, {2})


def test_calls_from_four_threads_agree_and_change_nothing():
    alone = regprism.drivers(ratings(), "y", bootstrap=20)
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: regprism.drivers(ratings(), "y", bootstrap=20), range(8)):
            assert_same(result, alone)
        assert blas_threads() == {2}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_fails_at_once_and_names_spawn(examples):
    script = (
        "import multiprocessing, sys, regprism\n"
        "regprism.split(sys.argv[1], 'overall')\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "    pool.apply_async(regprism.split, (sys.argv[1], 'overall')).get(30)"
    )
    run = subprocess.run([sys.executable, "-c", script, examples / "bank.csv"], capture_output=True)
    assert b"InputError" in run.stderr.splitlines()[-1]
    assert b"spawn" in run.stderr.splitlines()[-1]


def test_a_worker_with_many_siblings_starts_no_threads_of_its_own(monkeypatch):
    monkeypatch.setattr(parallel, "CORES", 2)

    def stays_on_its_thread(_):
        return set(parallel.on_all_cores(lambda _: threading.get_ident(), "ab")) == {
            threading.get_ident()
        }

    assert all(parallel.on_all_cores(stays_on_its_thread, range(8)))
    assert not any(parallel.on_all_cores(stays_on_its_thread, range(2)))
