"""Evidence recall@10 on LoCoMo, through the product's archive, embedding job and search.

python -m benchmarks.locomo PATH_TO_locomo10.json

Each conversation is a project. A turn is stored as `Speaker: text`, with its photo's caption and its
session's date. A question of categories 1 to 4 scores the share of its evidence turns that are among the
first ten hits.
"""

import argparse
import json
import re
import statistics
import uuid
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from benchmarks import database
from controlplane.memory import jobs, searching
from controlplane.store.postgres import archive

HALVES = ("lexical", "hybrid")
CATEGORIES = (1, 2, 3, 4)
HITS = 10


@dataclass
class Question:
    text: str
    category: int
    evidence: set[str]


@dataclass
class Conversation:
    name: str
    events: list[dict]
    questions: list[Question]


def read(path):
    try:
        samples = json.loads(path.read_text(encoding="utf-8-sig"))
        conversations = [conversation(sample) for sample in samples]
    except OSError as error:
        raise SystemExit(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError) as error:
        raise SystemExit(f"{path} is not a LoCoMo file: {error!r}.") from None
    if not any(each.questions for each in conversations):
        raise SystemExit(f"{path} has no question of categories 1 to 4 with evidence.")
    return conversations


def conversation(sample):
    talk, events, ids = sample["conversation"], [], {}
    for session in (name for name in talk if re.fullmatch(r"session_\d+", name)):
        at = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").timestamp()
        for position, turn in enumerate(talk[session]):
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            kind = "request" if turn["speaker"] == talk["speaker_a"] else "message"
            events.append(event(session, position, kind, f"{turn['speaker']}: {turn['text']}{photo}", at))
            ids.update(dict.fromkeys(labels(turn["dia_id"]), events[-1]["id"]))
    questions = [
        Question(each["question"], each["category"], evidence)
        for each in sample["qa"]
        if each["category"] in CATEGORIES
        and (evidence := {ids[label] for label in labels(" ".join(each["evidence"])) if label in ids})
    ]
    return Conversation(sample["sample_id"], events, questions)


def labels(text):
    """Some evidence fields hold several labels, or a stray colon."""
    return [(int(session), int(turn)) for session, turn in re.findall(r"D:?(\d+):(\d+)", text)]


def event(session, position, kind, text, at):
    said = {"id": str(uuid.uuid4()), "session": session, "position": position, "kind": kind, "text": text}
    return said | {"at": at + position, "agent": "", "tool": "", "command": "", "files": []}


def store(scope, events):
    with scope.postgres() as db:
        archive.write_events(db, scope.project.id, events)
    database.models(scope)
    while jobs.embed(scope):
        pass


def recall(scope, question, halves):
    hits = searching.search(scope, question.text, limit=HITS, by_meaning=halves == "hybrid")
    found = {hit["id"] for hit in hits}
    return len(found & question.evidence) / len(question.evidence)


def report(label, scores):
    means = "".join(f"{statistics.mean(each[halves] for each in scores):9.3f}" for halves in HALVES)
    print(f"{label:<12}{len(scores):>10}{means}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="a LoCoMo JSON file")
    conversations = [each for each in read(parser.parse_args().file) if each.questions]
    print(f"{f'recall@{HITS}':<12}{'questions':>10}{''.join(f'{halves:>9}' for halves in HALVES)}")
    by_category = defaultdict(list)
    with database.stage() as stage:
        name = stage.database()
        for number, each in enumerate(conversations):
            scope = stage.project(name, f"conversation-{number}")
            store(scope, each.events)
            stage.server.execute("ANALYZE", name)
            scores = [{halves: recall(scope, asked, halves) for halves in HALVES} for asked in each.questions]
            report(each.name, scores)
            for asked, score in zip(each.questions, scores, strict=True):
                by_category[asked.category].append(score)
    for category, scores in sorted(by_category.items()):
        report(f"category {category}", scores)
    report("all", [score for scores in by_category.values() for score in scores])


if __name__ == "__main__":
    main()
