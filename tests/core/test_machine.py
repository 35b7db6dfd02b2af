import os
import uuid

import pytest

from controlplane.core import machine
from controlplane.core.home import Home

DISK = "29 1 259:2 / / rw,relatime shared:1 - ext4 /dev/nvme0n1p2 rw\n"
LAYER = "600 500 0:50 / / rw - overlay overlay rw,lowerdir=/l/A:/l/B,upperdir=/overlay2/{0}/diff,workdir=/w\n"
HOSTNAME = "610 600 259:2 /containers/{0}/hostname /etc/hostname rw,relatime - ext4 /dev/nvme0n1p2 rw\n"


@pytest.mark.parametrize("mounts", [LAYER, DISK + HOSTNAME, LAYER + HOSTNAME])
def test_two_containers_of_one_image_and_one_name_are_two_machines(mounts):
    first, second = (machine.named("dev", mounts.format(id)) for id in ("a1", "b2"))
    assert len({"dev", first, second}) == 3
    assert machine.named("dev", mounts.format("a1").replace("600", "700")) == first, "restarted"


@pytest.mark.parametrize(
    ("host", "mounts"),
    [
        ("laptop", ""),
        ("laptop", DISK + LAYER.format("a1").replace(" / / ", " / /var/lib/docker/merged ")),
        ("0123456789ab", LAYER.format("a1") + HOSTNAME.format("0123456789abcdef")),
    ],
)
def test_a_name_that_is_the_machines_own_stays(host, mounts):
    assert machine.named(host, mounts) == host


def test_homes_at_one_path_are_told_apart_and_a_released_one_keeps_its_id(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_mounts", lambda: DISK)
    home = Home(tmp_path)
    seen = [machine.home_id(home)]
    assert seen == [str(uuid.uuid5(uuid.NAMESPACE_URL, f"file://{os.uname().nodename}'{tmp_path}'"))]
    for _ in range(2):
        machine.mark_new_home(home)
        seen += [machine.home_id(home), machine.home_id(home)]
    assert len(set(seen)) == 3
