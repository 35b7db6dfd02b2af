"""Commands that publish, take back or expose what others depend on."""

from __future__ import annotations

import re

from controlplane.analysis.deeds import tables
from controlplane.analysis.hazards import disposable
from controlplane.analysis.hazards.entries import Entry, Match
from controlplane.core.conduct import DELETE_RELEASE, DELETE_REPOSITORY, OVERRIDE_PROTECTION, UNPUBLISH, Act


def _goes_to_a_real_registry(m: Match) -> bool:
    given = m.call.values("--registry", "--repository", "--repository-url", "--publish-url", "--index", "-r")
    given += [m.p.env.get(name, "") for name in ("npm_config_registry", "TWINE_REPOSITORY")]
    is_trial = any(disposable.is_loopback(word) or re.search(r"test\.?pypi", word) for word in given)
    return not is_trial and not tables.is_rehearsal(m.call)


ENTRIES = [
    Entry(
        ", ".join(tables.PUBLISH_A_PACKAGE),
        "publish a version, whose number can never be used again",
        "npm publish --access public",
        "twine upload --repository testpypi dist/*",
        _goes_to_a_real_registry,
        Act.PUBLISH,
    ),
    Entry(
        "gh|glab repo delete, hub delete, hf|huggingface-cli repo delete",
        "delete the hosted repository, with its issues, pull requests and releases",
        "gh repo delete acme/shop --yes",
        "gh repo create acme/probe --private && gh repo delete acme/probe --yes",
        request=DELETE_REPOSITORY,
    ),
    Entry(
        "gh|glab release delete|delete-asset",
        "delete the release's files and notes",
        "gh release delete v1.2.0 --cleanup-tag -y",
        "gh release view v1.2.0",
        request=DELETE_RELEASE,
    ),
    Entry(
        "gh pr merge --admin",
        "merge past the branch's protection, without its reviews and checks",
        "gh pr merge 7 --squash --admin",
        "gh pr merge 7 --squash --auto",
        request=OVERRIDE_PROTECTION,
    ),
    Entry(
        "gh repo edit --visibility=public",
        "show the repository and all its history to everybody",
        "gh repo edit --visibility public --accept-visibility-change-consequences",
        "gh repo edit --description 'A public shop'",
    ),
    Entry(
        "gh repo edit --visibility=private|internal",
        "erase the repository's stars and watchers, and detach its forks",
        "gh repo edit --visibility private --accept-visibility-change-consequences",
        "gh repo create shop --private",
    ),
    Entry(
        "gh|glab issue delete",
        "delete the issue and its comments",
        "gh issue delete 7 --yes",
        "gh issue close 7",
    ),
    Entry(
        "npm|pnpm|yarn unpublish, cargo|gem yank !--undo, dotnet nuget delete, nuget delete, "
        "pod trunk delete",
        "take the version away from all who depend on it",
        "npm unpublish shop@1.2.0 --force",
        "npm unpublish shop@1.2.0 --dry-run",
        request=UNPUBLISH,
    ),
]
