import json
import re

import pytest
from typer.testing import CliRunner

from fangji.cli import app


@pytest.mark.parametrize(
    ("command", "question", "arguments"),
    [
        ("suggest", {"text": "恶寒发热，无汗而喘", "pregnant": True}, ["恶寒发热，无汗而喘", "--pregnant"]),
        ("suggest", {"text": "", "model": "popular"}, ["", "--model", "popular"]),
        ("parse", {"text": "四君子汤加炙甘草3钱，鑫鑫草"}, ["四君子汤加炙甘草3钱，鑫鑫草"]),
        ("hypertension", {"severities": {"头重": 1, "胸闷": "clearly"}}, ["头重=1", "胸闷=clearly"]),
        ("triage", {"text": "itchy red rash"}, ["itchy red rash"]),
    ],
)
def test_an_endpoint_answers_as_its_command_does(client, workspace, command, question, arguments):
    printed = CliRunner().invoke(app, [command, *arguments, "--json", "-w", str(workspace.root)]).stdout
    assert client.post(f"/api/{command}", json=question).json() == json.loads(printed)


@pytest.mark.parametrize(
    ("command", "body", "status", "cause"),
    [
        ("suggest", '{"text": "头痛", "pregnent": true}', 422, "`pregnent`"),
        ("suggest", '{"text": "头痛", "model": "best"}', 400, "no trained model called best"),
        ("suggest", '{"text": "\\ud800"}', 422, "`text`"),
        ("triage", '{"text": "\\ud800"}', 422, "`text`"),
        ("parse", "{", 422, "JSON"),
        ("parse", json.dumps({"text": "x" * 5001}), 422, "at most 5000"),
        ("hypertension", '{"severities": {"头晕": NaN}}', 400, "from 0 to 1"),
        ("hypertension", '{"severities": {"头晕": "\\ud800"}}', 400, "from 0 to 1"),
        ("hypertension", '{"severities": {"头云": 1}}', 400, "no symptom"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_gets_its_cause(client, command, body, status, cause):
    response = client.post(f"/api/{command}", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status and cause in response.json()["detail"]


def test_the_documented_examples_work_and_nothing_comes_from_outside(client):
    page = client.page("/api")
    examples = [re.search(r"curl (\S+).*-d '(.*)'", pre.text, re.DOTALL).groups() for pre in page.select("pre")]
    answers = [client.post(url, json=json.loads(body)).raise_for_status().json() for url, body in examples]
    assert len(answers) == 5 and not any(answer.get("refusal") for answer in answers)
    assert all(re.match(r"/\w|/$|#", tag.get("src") or tag["href"]) for tag in page.select("[src], [href]"))
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404

    described = client.get("/openapi.json").json()
    assert list(described["paths"]) == [
        f"/api/{name}" for name in ("suggest", "check", "parse", "hypertension", "triage")
    ]
    assert described["components"]["schemas"]["Suggestion"]["properties"].keys() == answers[0].keys()
