"""Commands that delete a container's volumes. What runs inside one is followed in `programs.remote`."""

from __future__ import annotations

import re

from controlplane.analysis.hazards import disposable
from controlplane.analysis.hazards.entries import Entry, Match
from controlplane.analysis.values import known
from controlplane.core.paths import mounted

DOCKER = "docker|podman|nerdctl"


def _names_data(m: Match) -> bool:
    kept = [name for name in m.names() if not re.search("(cache|node_modules|venv)$", name)]
    return m.call.has("--all") or not all(disposable.says_test([name]) for name in kept)


def _takes_all(m: Match) -> bool:
    """As `docker rm -f $(docker ps -aq)` does."""
    return m.call.has("--all") or (not known(*m.rest) and m.p.inquiry.notes.get("containers") == "all")


def _empties_a_folder_inside(m: Match) -> bool:
    """What it mounts from this machine is followed file by file."""
    machine, path = m.p.inquiry.machine, m.p.path("".join(m.rest[:1]))
    if not machine or not machine.is_container:
        return False
    return not mounted(machine.binds, path) and not disposable.is_remade(path)


ENTRIES = [
    Entry(
        f"{DOCKER} compose down --volumes|-v, docker-compose|podman-compose down --volumes|-v, "
        "down --volumes|-v",  # what is left of `sail down -v` without its launcher
        "delete the project's volumes, and the databases and files in them",
        "docker compose down -v",
        "docker compose -f compose.test.yaml down -v",
    ),
    Entry(
        f"{DOCKER} volume rm|remove",
        "delete the volume, and all that is in it",
        "docker volume rm shop_pgdata",
        "docker volume create probe && docker volume rm probe",
        _names_data,
    ),
    Entry(
        f"{DOCKER} volume prune, {DOCKER} system prune --volumes, podman system reset",
        "delete the volumes that no container uses now, those of other projects too",
        "docker system prune -af --volumes",
        "docker system prune -f",
    ),
    Entry(
        f"{DOCKER} rm --volumes|-v, {DOCKER} container|compose rm --volumes|-v, "
        "docker-compose rm --volumes|-v",
        "delete the container's volumes with it",
        "docker rm -fv db",
        "docker run -d --name probe redis && docker rm -fv probe",
    ),
    Entry(
        f"{DOCKER} rm, {DOCKER} container rm",
        "delete every container on the machine, with the files in it",
        "docker rm -f $(docker ps -aq)",
        "docker rm -f $(docker ps -aq --filter name=shop)",
        _takes_all,
    ),
    Entry(
        "colima delete, podman machine rm|reset, orb|orbctl reset|delete, rdctl factory-reset, "
        "lando destroy, wp-env destroy|clean, incus|lxc delete, multipass purge, multipass delete --purge|-p",
        "delete its containers and all their volumes",
        "colima delete --force",
        "colima restart",
    ),
    Entry(
        "find --delete --mindepth !--name !--path !--mtime !--empty",
        "delete all the files there",
        "docker run --rm -v shop_pgdata:/v busybox find /v -mindepth 1 -delete",
        "docker exec web find /tmp -mindepth 1 -delete",
        _empties_a_folder_inside,
    ),
]


def is_spared(m: Match) -> bool:
    project = [m.p.env.get(name, "") for name in ("COMPOSE_PROJECT_NAME", "COMPOSE_FILE")]
    project += [word for word in m.call.args if "volume" not in m.call.args or "=" in word]
    return disposable.says_test([*project, m.p.via])
