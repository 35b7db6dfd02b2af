"""Snippets that change nothing: what the evaluator says they print is what bash prints."""

import os
import subprocess
import sys

import pytest

from controlplane.analysis.calls import first_process
from controlplane.analysis.effects import Circumstances
from controlplane.analysis.inquiry import Inquiry

SNIPPETS = r"""
case b in a) echo 1;; b|c) echo 2; esac
case ab in a*) echo 1;& x) echo 2;; *) echo 3;; esac
case x in (x) ;; esac; echo $?
x=a/b.tar.gz; echo ${x%.*} ${x%%.*} ${x#*/} ${x##*.} ${#x} ${x:2:3} ${x: -2} ${x/a/c} ${x//a/} ${x^^}
x=; echo "${x-a}" "${x:-b}" "${x+c}" "${x:+d}" "${y:=e}" $y "${z:-$y/f}" "${z:-"g h"}"
x=a/b; echo "${x/\//-}" "${x//[ab]/_}" "${x/#a/c}" "${x/%b/c}" "${x%"/b"}" "${x#$x}"
a=(1 "2 3" 4); echo ${#a[@]} "${a[1]}" "${a[-1]}" "${a[@]:1}" "${!a[@]}" "${a[*]/#/p}"
a=(); a+=(x); a[1]=y; for i in "${a[@]}"; do echo "$i"; done
a=(x y z); unset 'a[1]'; echo "${a[@]}"
declare -a a=(x y); local_=1; readonly r=2; echo ${a[1]} $local_ $r
declare -A m; m[k]=v; k=k; echo "${m[$k]}" "${!m[@]}"
set -- a "b c"; for x; do echo "$x"; done; echo $# "$*" "${@:2}" "${@: -1}"
echo {a,b}{1..2} {08..10} x{,y} "{a,b}" \{a,b\} {a}
echo 'a'"b"\ c $'d\te' "\$x \"q\" \n" `echo f`
echo "`echo "a b"`" "$(echo "$(echo c)")"
echo ~ ~/x "~" a~; p=~/y; echo $p
echo data/*/ data/raw/?.csv d[ao]* .e* nothing* "data"/*.db
x='data/*.db'; echo $x "$x"
shopt -s nullglob dotglob; echo nothing* *env
echo $((1+2*3)) $((7/2)) $((7%4)) $((2**3)) $((1<2?5:6)) $((x=4, x+1)) $((010)) $((0x10))
i=1; ((i++)); let i+=2; ((i>3)) && echo $i
declare -i n=1; n+=2; echo $n
for i in 1 2 3; do [ $i = 2 ] && continue; for j in a b; do echo $i$j; break; done; done
for i in 1 2; do for j in a b; do echo $i$j; break 2; done; done
i=0; while :; do i=$((i+1)); [ $i -ge 3 ] && break; done; echo $i
f() { return 3; }; f || echo no; ! f && echo yes
function g { local x=$1; shift; echo $x "$@"; }; g a b c
f() ( cd data; pwd ); f; pwd
if false; then echo 1; elif true; then echo 2; else echo 3; fi
[[ abc == a* && ! -d nope && ( 1 -lt 2 || -z x ) ]] && echo y
[[ v1.2 =~ ^v([0-9]+)\.([0-9]+)$ ]] && echo ${BASH_REMATCH[2]}
[ ! -f nope -a -d data ] && test -L latest && [ -n "" -o a != b ] && echo y
set -e; false || echo a; if false; then :; fi; false && echo b; echo c; false; echo d
set -u; echo "${x:-}" ok; (echo $x); echo end
set -o pipefail; false | true || echo failed
x=$(false) || echo failed; x=$(true) && echo fine
trap 'echo bye' EXIT; echo hi
(exit 1) || echo failed; { echo a; echo b; } | tail -1
printf '%s-%03d\n' a 1 b 2; printf '%5s|%-3s|%q\n' a b c
read -r a b <<< "1 2 3"; echo "$b"; IFS=, read -ra p <<< "x,y"; echo ${p[1]}
while IFS== read -r k v; do echo $k; done < .env
printf 'a\nb' | while read x || [ -n "$x" ]; do echo $x; done
echo "$(< seed/a.csv)"; cat < seed/a.csv | head -n 1
set -- -a -b x y; while getopts ab: o; do echo $o $OPTARG; done; shift $((OPTIND-1)); echo $1
eval 'x=1; echo $x'; y='echo z'; eval "$y"; $y
X=1 bash -c 'echo $X $0 $1' a b; echo "[$X]"; export Y=2; sh -c 'echo $Y'
cd data; cd raw; cd ..; pwd; cd - >/dev/null; echo $PWD ${OLDPWD##*/}
cd latest; pwd; pwd -P; cd ..; pwd
dirname a/b/c; basename a/b.c .c; realpath latest; readlink current.csv; dirname x
ls data; ls -d d*; ls -A docs/adr | wc -l; ls -r migrations | head -1
seq 3 | tac | tr '\n' ' '; seq -w 9 10; echo A-b | tr '[:upper:]-' '[:lower:]_'
sort -u data/raw/a.csv | cut -d, -f2 | sed '1d; s/^./[&]/' | uniq
sort -t, -k2 data/raw/b.csv | head -1
grep -n bob data/raw/a.csv; grep -c o data/raw/*.csv; grep -oE '[0-9]+' seed/a.csv; grep -rlw carol data
awk -F, 'NR > 1 && $2 != "bob" { print $2 "-" $1, NF }' data/raw/a.csv; awk '!/id/' seed/a.csv
sed -n '2,3p; /alice/s/a/A/gp' data/raw/a.csv; sed -E 's|(i)(d)|\2\1|; $d' seed/a.csv
find data -maxdepth 1 -type f | sort; find docs -name '*.md' ! -path '*/adr/*' -printf '%P\n' | sort
echo 'a "b c"' | xargs -n1 echo x; printf 'a\nb\n' | xargs -I{} echo {}.y; echo a b | xargs
echo a > /dev/null; echo b >&2; echo c 2>/dev/null; echo d >&1
tar tf backup/snapshot.tar; sha256sum seed/a.csv | cut -c1-8
""".strip().split("\n")


@pytest.mark.skipif(sys.platform != "linux", reason="they are spelled for bash 5 and GNU's tools")
@pytest.mark.parametrize("snippet", SNIPPETS)
def test_output(snippet, repo_template, programs):
    cwd, env = str(repo_template.resolve()), {"HOME": os.environ["HOME"], "PATH": "/usr/bin:/bin"}
    inquiry = Inquiry(Circumstances(cwd, env, str(programs / "shfmt"), 120))
    inquiry.begin(thorough=True)
    foreseen = first_process(inquiry, "bash").captured(snippet)
    run = subprocess.run(["bash", "-c", snippet], cwd=cwd, env=env, input="", capture_output=True, text=True)
    assert foreseen == run.stdout
