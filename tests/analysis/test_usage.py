import pytest

from controlplane.analysis.usage import Table


@pytest.mark.parametrize(
    ("pattern", "command", "rest"),
    [
        ("helm uninstall|delete", "helm uninstall shop", "shop"),
        ("helm uninstall", "helm --kube-context prod -n web uninstall shop", "shop"),
        ("helm uninstall", "helm --debug uninstall shop", "shop"),
        ("helm uninstall", "helm install uninstall", None),
        ("helm uninstall", "helm --namespace=web get uninstall", None),
        ("helm uninstall", "helm uninstall --help", None),
        ("helm uninstall", "helm help uninstall", None),
        ("cargo publish", "cargo +nightly publish", ""),
        ("rails|rake ... db:drop*", "rake db:create db:drop:all log:clear", "log:clear"),
        ("docker compose down --volumes|-v", "docker compose -f a.yml down -tv 1", "-tv 1"),
        ("docker compose down --volumes|-v", "docker compose down --volumes=false", None),
        ("terraform apply --auto-approve", "terraform -chdir=x apply -auto-approve", "-auto-approve"),
        ("npm publish !--dry-run", "npm publish --dry-run", None),
        ("kubectl delete !--dry-run", "kubectl delete x --dry-run=none", "x --dry-run=none"),
        ("gh api -X|--method=delete", "gh api -XDELETE", "-XDELETE"),
        ("gh api -X|--method=delete", "gh api --method DELETE", "--method DELETE"),
        ("gh api -X|--method=delete", "gh api --method=GET", None),
        ("alembic upgrade", "python3.12 -u -m alembic upgrade head", "head"),
        ("manage.py flush", "python src/manage.py flush", ""),
        ("artisan migrate", "sail php artisan migrate", ""),
        ("dropdb", "dropdb -h db shop", "-h db shop"),
    ],
)
def test_a_pattern_stands_for_these_calls(pattern, command, rest):
    found = [(row, " ".join(after)) for row, after in Table([(pattern, "row")]).find(command.split())]
    assert found == ([] if rest is None else [("row", rest)])
