"""A disk that really fills up: a small one in memory, seen only by the command."""

import shutil
import subprocess
import sys

import pytest

OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]
# The small disk takes the book's place, and what is on it in the end is copied out.
ON_A_SMALL_DISK = """
set -e
book=$PWD copy=$1 room=$2; shift 2
cp -a "$book" "$copy"
mount -t tmpfs -o size=2m small "$book"
cd "$book"
cp -a "$copy/." . && rm -r "$copy"
head -c "$room" /dev/zero > room
cat /dev/zero > filler 2> /dev/null || true
rm room
"$@" && code=0 || code=$?
rm filler
cp -a "$book" "$copy"
exit $code
"""


@pytest.fixture(scope="module", autouse=True)
def own_mounts():
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"], check=False).returncode:
        pytest.skip("this system gives a user no mounts of their own")


def stored(root):
    files = (p for f in (".ncabook/results", "data") for p in (root / f).rglob("*") if p.is_file())
    return {path.relative_to(root): path.read_bytes() for path in files}


@pytest.mark.parametrize("room", [0, 4096])
@pytest.mark.parametrize("command", [["run", "fit/train", "--force"], ["freeze"]], ids=" ".join)
def test_a_disk_that_fills_gives_a_message_and_keeps_the_old_results(
    computed, tmp_path, command, room
):
    computed("freeze")
    after = tmp_path / "after"
    ncabook = [sys.executable, "-B", "-m", "ncabook", *command]
    ran = subprocess.run(
        [*OWN_MOUNTS, "sh", "-c", ON_A_SMALL_DISK, "sh", after, str(room), *ncabook],
        cwd=computed.root,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert ran.returncode == 1, ran.stderr
    assert "No space left on device" in ran.stderr
    assert "Traceback" not in ran.stderr
    assert stored(after) == stored(computed.root) != {}
