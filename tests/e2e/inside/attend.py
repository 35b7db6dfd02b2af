"""attend.py PROMPT PLAN: a person at Claude Code, who takes each first option and approves each plan.

The client offers its tools for asking and for planning only when somebody is there to answer.
"""

import json
import subprocess
import sys

CLIENT = (
    "claude -p --verbose --input-format stream-json --output-format stream-json"
    " --permission-mode plan --permission-prompt-tool stdio"
)
prompt, plan = sys.argv[1:]
client = subprocess.Popen(CLIENT.split(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def send(**message):
    print(json.dumps(message), file=client.stdin, flush=True)


send(type="user", message={"role": "user", "content": prompt})
for message in map(json.loads, client.stdout):
    if message["type"] == "result":
        client.stdin.close()
    elif message["type"] == "control_request":
        tool, given = message["request"]["tool_name"], message["request"]["input"]
        if tool == "AskUserQuestion":
            given["answers"] = {each["question"]: each["options"][0]["label"] for each in given["questions"]}
        elif tool == "ExitPlanMode":
            given["plan"] = plan  # as when they edit it before they approve
        allowed = {"behavior": "allow", "updatedInput": given}
        answer = {"subtype": "success", "request_id": message["request_id"], "response": allowed}
        send(type="control_response", response=answer)
sys.exit(client.wait())
