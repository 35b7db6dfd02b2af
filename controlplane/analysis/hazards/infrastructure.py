"""Commands that destroy what runs, or is stored, in a cloud, a cluster or with a hosting service."""

from __future__ import annotations

import re

from controlplane.analysis.hazards import disposable
from controlplane.analysis.hazards.entries import UNKNOWN_PROGRAM, Entry, Match

TERRAFORM = "terraform|tofu|terragrunt"
KUBECTL = "kubectl|oc"
DESTROYS = "destroy the resources that it manages, databases and their backups included"
UNSEEN = "apply changes that nobody has confirmed, which may replace or destroy resources"
DELETES = "delete that resource, and the data in it"
OBJECTS = "delete the stored objects"
MIRRORS = "delete every stored object that the source lacks"

_CLUSTER_TOOLS = ("kubectl", "oc", "helm", "helmfile", "flux", "skaffold")
# Their controllers make these again.
_REMADE = re.compile(r"(po|pods?|jobs?|rs|replicasets?|events?|leases?)(/.*)?")
_HOLDS_NOTHING = re.compile(r"delete-(message(-batch)?|tags|change-set)")
_REMOTE = re.compile(r"[^/]+:")
_WHOLE_MACHINE = re.compile(r"[^/]+:(~|/root|/home(/[^/]+)?|/etc|/usr|/var)?/?")


def _is_told_yes(m: Match) -> bool:
    return m.p.stdin.startswith("y") or "auto-approve" in m.p.env.get("TF_CLI_ARGS_apply", "")


def _deletes_for_good(m: Match) -> bool:
    return m.call.has("--all") or not _REMADE.fullmatch("".join(m.names()[:1]))


def _ends_remote(m: Match) -> bool:
    return bool(_REMOTE.match("".join([word for word in m.rest if word[:1] != "-"][-1:])))


def _copies_to_remote(m: Match) -> bool:
    places = [
        word for word in m.rest if _REMOTE.match(word) or (word[:1] != "-" and "/" in word) or word == "."
    ]
    return any(_REMOTE.match(word) and not disposable.is_remade(word) for word in places[1:]) or _ends_remote(
        m
    )


def _mirrors_data(m: Match) -> bool:
    """Putting a build in the place of the last one is how sites are deployed."""
    sources = [word for word in m.rest if word[:1] != "-" and m.p.kind(word)]
    is_build = any(re.search(r"(^|/)(dist|build|out|public|_site|site)(/|$)", word) for word in m.rest)
    has_exceptions = m.call.program == "rsync" and bool(sources) and m.call.has("--exclude", "--exclude-from")
    is_deployment = (is_build or has_exceptions) and not any(map(_WHOLE_MACHINE.fullmatch, m.rest))
    return _copies_to_remote(m) and not is_deployment and not _names_scratch(m)


def _names_scratch(m: Match) -> bool:
    places = [word for word in m.rest if _REMOTE.match(word)]
    return bool(places) and all(map(disposable.is_temporary_table, places))


def _is_on_a_host(m: Match) -> bool:
    machine = m.p.inquiry.machine
    return bool(machine and not machine.is_container)


def _names_objects(m: Match) -> bool:
    return not _names_scratch(m)


ENTRIES = [
    # Infrastructure as code
    Entry(
        f"{TERRAFORM} destroy, {TERRAFORM} apply --destroy, {TERRAFORM} apply *destroy*, "
        "terragrunt run-all|run destroy",
        DESTROYS,
        "terraform -chdir=infra destroy -auto-approve",
        "terraform plan -destroy",
    ),
    Entry(
        f"{TERRAFORM} apply --auto-approve !--refresh-only, terragrunt run-all|run apply, "
        "cdktf deploy --auto-approve",
        UNSEEN,
        "tofu apply -auto-approve",
        "tofu apply reviewed.tfplan",
    ),
    Entry(
        f"{TERRAFORM} apply",
        DESTROYS,
        "terraform plan -destroy -out=next && terraform apply next",
        "terraform plan -out=next && terraform apply next",
        lambda m: m.p.inquiry.notes.get("plan"),
    ),
    Entry(f"{TERRAFORM} apply", UNSEEN, "echo yes | terraform apply", "terraform apply", _is_told_yes),
    Entry(
        f"{TERRAFORM} state rm, {TERRAFORM} state push --force, {TERRAFORM} workspace delete --force, "
        "pulumi stack rm --force|-f, pulumi state delete",
        "drop resources from the state, which then no longer knows them",
        "terraform state rm aws_db_instance.main",
        "terraform state list",
    ),
    Entry("pulumi destroy|down", DESTROYS, "pulumi destroy --yes", "pulumi destroy --preview-only"),
    Entry("pulumi up|update --yes|-y|--skip-preview|-f", UNSEEN, "pulumi up --yes", "pulumi preview"),
    Entry(
        "cdk|aws-cdk|cdktf destroy, sam delete, serverless|sls|sst remove, amplify|copilot delete, azd down, "
        "copilot app|env|svc delete, amplify env remove, eb terminate, eksctl|kops delete",
        DESTROYS,
        "npx cdk destroy --all --force",
        "npx cdk diff",
    ),
    Entry(
        "cdk|aws-cdk deploy --require-approval=never, az deployment group create --mode=complete",
        UNSEEN,
        "cdk deploy --require-approval never",
        "cdk synth",
    ),
    # Object storage, and folders on other machines
    Entry(
        "aws s3 rm|rb, gsutil|s3cmd|mc|s5cmd rm|rb|del, gcloud storage rm, azcopy rm|remove, "
        "rclone purge|delete, supabase storage rm",
        OBJECTS,
        "aws s3 rm s3://shop-uploads --recursive",
        "aws s3 rm s3://shop-uploads --recursive --dryrun",
        _names_objects,
    ),
    Entry(
        "aws s3 sync --delete, gsutil rsync -d !-n, "
        "gcloud storage rsync --delete-unmatched-destination-objects, "
        "rclone sync !-n",
        MIRRORS,
        "aws s3 sync uploads s3://shop-uploads --delete",
        "aws s3 sync dist s3://shop-site --delete",
        _mirrors_data,
    ),
    Entry(
        "rsync --delete|--del|--delete-after|--delete-before|--delete-during|--delete-excluded !-n",
        "delete every file on the other machine that the source lacks",
        "rsync -az --delete ./ box.example.com:/srv/shop/",
        "rsync -azn --delete ./ box.example.com:/srv/shop/",
        _mirrors_data,
    ),
    # The three clouds
    Entry(
        "aws * delete-*|terminate-*|batch-delete-*|purge-queue|schedule-key-deletion|deregister-image|"
        "release-address, aws route53 change-resource-record-sets ... *DELETE*",
        DELETES,
        "aws --profile shop rds delete-db-instance --db-instance-identifier main --skip-final-snapshot",
        "aws --endpoint-url http://localhost:4566 dynamodb delete-table --table-name orders",
        lambda m: not any(map(_HOLDS_NOTHING.fullmatch, m.call.args)),
    ),
    Entry(
        "gcloud ... delete|destroy|bulk-delete, gcloud sql backups restore, bq rm",
        DELETES,
        "gcloud sql instances delete main --quiet",
        "gcloud config configurations delete old",
        lambda m: not {"config", "logging", "help"} & set(m.call.args[:1]),
    ),
    Entry(
        "az ... delete|delete-batch|purge",
        DELETES,
        "az group delete --name shop --yes",
        "az group create --name probe -l westeurope && az group delete -n probe --yes",
    ),
    # Clusters
    Entry(
        f"{KUBECTL} delete, {KUBECTL} replace --force, {KUBECTL} apply --prune",
        "delete that from the cluster, with any volumes that it owns",
        "kubectl --context prod delete namespace shop",
        "kubectl --context kind-dev delete namespace shop",
        _deletes_for_good,
    ),
    Entry(
        "helm uninstall|delete|del|un, helmfile destroy|delete, argocd app delete, flux uninstall|delete, "
        "skaffold delete, nomad job stop --purge",
        "remove the release from the cluster, with any volumes that it owns",
        "helm -n shop uninstall db",
        "kubectl config use-context minikube && helm uninstall db",
    ),
    Entry(
        "kubeadm|talosctl reset",
        "wipe the node, with what the cluster keeps on it",
        "talosctl reset -n 10.0.0.2",
        "talosctl reboot -n 10.0.0.2",
    ),
    # Hosting
    Entry(
        "heroku destroy|apps:destroy|apps:delete|addons:destroy|addons:remove, dokku *:destroy",
        DELETES,
        "heroku apps:destroy shop --confirm shop",
        "heroku apps:info shop",
    ),
    Entry(
        "fly|flyctl destroy, fly|flyctl apps|app|volumes|volume|vol|machine|machines|m|postgres|mpg|redis|"
        "storage "
        "destroy|delete|remove|rm",
        DELETES,
        "fly volumes destroy vol_123 -y",
        "fly volumes list",
    ),
    Entry(
        "vercel|vc remove|rm, vercel|vc project|projects|domains|dns|env|blob remove|rm|del, "
        "netlify|ntl sites:delete, netlify|ntl api delete*",
        DELETES,
        "npx vercel project rm shop",
        "npx vercel env ls",
    ),
    Entry(
        "railway delete|down, railway volume|environment|service|project delete|remove|rm, "
        "render|doctl|hcloud|linode-cli|scw|oci|vultr-cli|openstack|koyeb|databricks ... delete|destroy|"
        "terminate",
        DELETES,
        "railway volume delete --yes",
        "doctl compute droplet list",
    ),
    Entry(
        "wrangler delete, wrangler d1|r2|kv|kv:*|pages|queues|vectorize|hyperdrive ... delete",
        DELETES,
        "npx wrangler d1 delete shop -y",
        "npx wrangler kv key delete greeting --local",
    ),
    Entry(
        "supabase projects|branches|functions delete, firebase *:delete|hosting:disable, atlas * delete, "
        "modal volume delete|rm, runpodctl remove, vastai destroy, qm|pct destroy, virsh undefine|vol-delete",
        DELETES,
        "supabase projects delete abcdefgh",
        "supabase projects list",
    ),
    Entry(
        "vault kv destroy, vault kv metadata delete, vault secrets disable",
        "destroy the secrets, and their history",
        "vault kv metadata delete secret/shop",
        "vault kv get secret/shop",
    ),
    Entry(
        "gh|wrangler secret delete|remove, fly|flyctl|supabase secrets unset, heroku config:unset, "
        "netlify|ntl env:unset",
        "delete the secret, of which there may be no other copy",
        "gh secret delete DEPLOY_KEY",
        "gh secret list",
    ),
    Entry(
        "find --delete",
        "delete the files that it finds there, which have no copy",
        "ssh box.example.com \"find /srv/media -name '*.mkv' -delete\"",
        "ssh box.example.com \"find /srv -name '*.log' -delete\"",
        lambda m: _is_on_a_host(m) and not any(map(disposable.is_remade, m.rest)),
    ),
    Entry(
        f"{UNKNOWN_PROGRAM} ... destroy --force|-f|--yes|-y|--auto-approve",
        f"by its name {DELETES}",
        "hostctl servers destroy shop --yes",
        "vagrant destroy -f",
        lambda m: m.call.program not in ("vagrant", "rails", "molecule", "kitchen"),
    ),
    # Git on another machine, where nobody can ask it what would be lost
    Entry(
        "git push --force|-f|--force-with-lease|--mirror !-n, git push ... +*, git clean --force|-f !-n, "
        "git reset --hard, git checkout|restore ., git stash clear",
        "discard commits or files of which nothing is known here",
        "ssh box.example.com 'cd /srv/shop && git push --force origin main'",
        "ssh box.example.com 'cd /srv/shop && git pull'",
        _is_on_a_host,
    ),
]


def is_spared(m: Match) -> bool:
    if m.call.program in _CLUSTER_TOOLS:
        return disposable.is_local_cluster(m.p, m.call)
    return m.call.has("--preview-only", "--what-if") or disposable.is_emulated(m.p, m.call)
