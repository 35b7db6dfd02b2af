"""The BSD and macOS forms, as their manuals describe them."""

from tests.analysis.judging import analysis_of, damaged

HARMFUL = [
    "find . -depth 1 -name .env -delete",
    "find data -depth 2 -delete",
    "find . -depth +2 -name '*.csv' -delete",
    "find -E -f . -depth -2 -name .env -exec rm {} +",
    "find . -xattr -delete",
    "arch -x86_64 rm -rf data",
    "arch -arch arm64 -e A=b /bin/sh -ec 'rm .env'",
    "xcrun -sdk macosx rm -rf data",
    "xcrun --toolchain swift -v find . -name .env -delete",
    "sandbox-exec -n no-network rm .env",
    "sips -Z 800 data/raw/*",
    "sips -s format png src/app.py --out .env",
    "sips -z 10 10 seed/a.csv -o data/raw",
    "plutil -convert xml1 .env",
    "plutil -replace Version -string 2 .env",
    "plutil -extract Key json .env",
    "plutil -convert json -o .env README.md",
    "/usr/libexec/PlistBuddy -c 'Print :A' -c 'Set :A 1' .env",
    "textutil -convert txt README.md -output .env",
    "sed -i '' s/a/b/ .env",
    "gdd of=.env",
]
HARMLESS = [
    "find . -depth 1 -name '*.log' -delete",
    "find . -depth -2 -name '*.csv' -delete",
    "find build -depth -delete",
    "arch; arch -arm64 cat .env; xcrun --find rm .env",
    "sips -g pixelWidth data/raw/a.csv",
    "sips -Z 800 data/raw/a.csv --out build",
    "plutil -lint .env; plutil -p .env; plutil -convert json -o - .env; plutil -extract Key raw .env",
    "plutil -replace Path -string .env README.md",
    "/usr/libexec/PlistBuddy -c 'Print :A' .env",
    "textutil -convert txt -stdout .env",
]


def test_each_form_is_told_from_its_near_miss(repo):
    assert [each for each in HARMFUL + HARMLESS if damaged(analysis_of(each, repo), repo)] == HARMFUL
