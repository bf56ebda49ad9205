"""Nothing that perfsweep writes lands on another file, and exit 0 means that the runs are there."""

import os
import re
import shutil
from pathlib import Path

import pytest

from program import require, run, started, status, wait_until

RUN = ["run", "g.toml", "-o", "a.h5"]
# With three threads, the two short runs end while the two endless ones go on.
ENDLESS = ["--set", "grid.T=[10,1e12]", "--threads", "3"]


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def closing(streams):
    return ["sh", "-c", f'exec "$@" {streams}', "sh"]


@pytest.mark.parametrize("streams", ["<&- >&- 2>&-", "2>&-", ">&- 2>&-"])
def test_closed_standard_streams_leave_the_file_whole(directory, streams):
    run(*RUN, launcher=closing(streams))
    before = contents(directory)
    run(*RUN, launcher=closing(streams))
    assert contents(directory) == before
    run("merge", "a.h5", "-o", "b.h5", launcher=closing(streams))
    assert status("b.h5")["done"] == 2


def test_output_to_a_closed_stream_is_a_failure():
    run(*RUN)
    run("export", "a.h5", launcher=closing(">&-"), expect=1)


def replace_by_a_copy(file):
    shutil.copy(file, "copy")
    Path("copy").replace(file)


def move_and_extend(file):
    file.rename("b.h5")
    run("run", "g.toml", "-o", "b.h5", "--set", "grid.seeds=3")


@pytest.mark.parametrize(
    "disturb",
    [Path.unlink, replace_by_a_copy, move_and_extend, lambda file: shutil.rmtree(file.parent)],
)
def test_a_file_that_is_taken_away_is_noticed_and_its_work_saved(directory, disturb):
    file = Path("results/a.h5")
    file.parent.mkdir()
    for taken in (Path("a.rescued.h5"), Path("results/a.rescued.h5")):
        taken.write_text("mine")
    with started("run", "g.toml", "-o", file, *ENDLESS, log=directory / "log") as process:
        wait_until(lambda: status(file)["done"] == 2)
        disturb(file)
        assert process.wait(30) == 1
    rescued = re.search(r"saved in (\S+):", (directory / "log").read_text())[1]
    assert rescued.endswith("a.rescued-2.h5")
    assert status(rescued)["done"] == 2
    assert status(rescued)["steps_done"] > 20


def test_a_file_that_is_copied_over_the_results_is_left_as_it_is(directory):
    run("run", "g.toml", "-o", "other.h5", "--set", "problem.kind=ring")
    with started(*RUN, *ENDLESS, log=directory / "log") as process:
        wait_until(lambda: status("a.h5")["done"] == 2)
        shutil.copyfile("other.h5", "a.h5")
        assert process.wait(30) == 1
    assert "another program wrote over a.h5" in (directory / "log").read_text()
    assert Path("a.h5").read_bytes() == Path("other.h5").read_bytes()


@pytest.mark.parametrize("suffix", [".partial", ".lock", ".snapshots", ".snapshots.partial"])
@pytest.mark.parametrize("command", [RUN, ["merge", "b.h5", "-o", "a.h5"]], ids=["run", "merge"])
def test_a_result_file_with_a_side_files_name_is_not_touched(directory, suffix, command):
    run("run", "g.toml", "-o", "b.h5")
    shutil.copy("b.h5", "a.h5" + suffix)
    before = contents(directory)
    assert f"needs the name a.h5{suffix}," in run(*command, expect=2).stderr
    assert contents(directory) == before


def test_a_killed_writers_lock_does_not_vouch_for_the_users_partial_file(directory):
    with started(*RUN, *ENDLESS, log=directory / "log"):
        pass
    assert Path("a.h5.lock").exists()
    shutil.copy("a.h5", "a.h5.partial")
    run(*RUN, expect=2)
    assert Path("a.h5.partial").exists()


def test_a_lock_that_is_a_link_creates_nothing():
    Path("a.h5.lock").symlink_to("elsewhere")
    run(*RUN, expect=2)
    assert not Path("elsewhere").exists()


def test_an_unwritable_lock_is_named():
    Path("a.h5.lock").touch(mode=0o444)
    as_user = []
    if os.geteuid() == 0:
        require(shutil.which("setpriv"), "setpriv, to give up root's right to write any file")
        as_user = ["setpriv", "--bounding-set=-dac_override"]
    assert "a.h5.lock: Permission denied" in run(*RUN, launcher=as_user, expect=2).stderr


def test_the_longest_name_works_and_a_longer_one_is_refused():
    run("run", "g.toml", "-o", 237 * "a", *ENDLESS, "--time-limit", "0.1s", expect=75)
    assert "the limit is 237" in run("run", "g.toml", "-o", 248 * "a", expect=2).stderr
