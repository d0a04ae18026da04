"""Shows that a refusal's reason reaches the model through real agent programs.

    python3 tests/clients/agents.py target/debug/toolbooth target/debug/scripted-server [claude] [codex] [opencode]

Each agent must be on PATH. It gets a scratch home and a mock model on loopback, which calls a denied tool and keeps
what it is sent back. Run it without a network if the agents' own telemetry must not leave.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOOL, REASON, PROMPT = "drop_table", "Use a migration instead.", "Drop the table."


def anthropic(request):
    """The events of one reply from the Messages API."""
    offered = [tool["name"] for tool in request.get("tools", []) if tool["name"].endswith(TOOL)]
    calls = offered and '"tool_result"' not in json.dumps(request["messages"])
    block = {"type": "tool_use", "id": "toolu_1", "name": offered[0], "input": {}} if calls else {"type": "text", "text": ""}
    delta = {"type": "input_json_delta", "partial_json": "{}"} if calls else {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"], "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(request):
    """The same from the Responses API."""
    item = {"type": "function_call", "call_id": "call_1", "namespace": "mcp__db", "name": TOOL, "arguments": "{}"}
    if '"function_call_output"' in json.dumps(request["input"]):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    return [{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": {"id": "resp_1"}}]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.heard.append(body)
        events = (openai if self.path.endswith("/responses") else anthropic)(json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode())

    def log_message(self, *_):
        pass


# Each takes the model's URL and either a `command` or a `url` with `headers`. It returns a command and its variables.


def claude(model, entry):
    if "command" in entry:
        entry = {"command": entry["command"][0], "args": entry["command"][1:]}
    config = json.dumps({"mcpServers": {"db": {"type": "http" if "url" in entry else "stdio", **entry}}})
    variables = {"ANTHROPIC_BASE_URL": model, "ANTHROPIC_API_KEY": "mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    # Otherwise the model would have to search for the tool first.
    variables["ENABLE_TOOL_SEARCH"] = "false"
    return ["claude", "-p", PROMPT, "--mcp-config", config, "--allowedTools", "mcp__db"], variables


def codex(model, entry):
    server = {"default_tools_approval_mode": "approve", "required": True}
    if "command" in entry:
        server |= {"command": entry["command"][0], "args": entry["command"][1:]}
    else:
        server |= {"url": entry["url"], "http_headers.Authorization": entry["headers"]["Authorization"]}
    settings = {"model": "mock", "model_provider": "mock", "model_providers.mock.name": "mock", "model_providers.mock.base_url": model}
    settings |= {f"mcp_servers.db.{key}": value for key, value in server.items()}
    return ["codex", "exec", "--skip-git-repo-check", *(f"-c{key}={json.dumps(value)}" for key, value in settings.items()), PROMPT], {}


def opencode(model, entry):
    config = {
        "provider": {"anthropic": {"options": {"baseURL": f"{model}/v1", "apiKey": "mock"}, "models": {"mock": {}}}},
        "mcp": {"db": {"type": "remote" if "url" in entry else "local", **entry}},
    }
    variables = {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_DISABLE_MODELS_FETCH": "1"}
    return ["opencode", "run", "--pure", "--model", "anthropic/mock", PROMPT], variables


def trial(toolbooth, server, agent, transport, home):
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    model.heard = []
    threading.Thread(target=model.serve_forever, daemon=True).start()

    def run(*words, **variables):
        env = {"PATH": os.environ["PATH"], "HOME": str(home), **variables}
        done = subprocess.run(words, env=env, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=150)
        assert done.returncode == 0, f"{words[:4]}: {done.stdout[-1000:]}{done.stderr[-1000:]}"
        return done.stdout.strip()

    booth = [toolbooth, "--home", str(home / "state")]
    (home / "tools.json").write_text(json.dumps([{"name": TOOL, "description": "Drops it.", "inputSchema": {"type": "object"}}]))
    (home / "policy.json").write_text(json.dumps({"version": "1", "default": "deny", "tools": {TOOL: {"action": "deny", "reason": REASON}}}))
    try:
        run(*booth, "server", "add", "db", "--", server, home)
        run(*booth, "policy", "set", "db", "policy.json")
        entry = {"command": [*booth, "connect", "db", "--client", "agent"]}
        if transport == "http":
            grant = json.loads(run(*booth, "grant", "add", "db", "--client", "agent", "--json"))
            entry = {"url": grant["url"], "headers": {"Authorization": f"Bearer {grant['token']}"}}
        (home / "received").write_text("")
        words, variables = agent(f"http://127.0.0.1:{model.server_port}", entry)
        run(*words, **variables)
        received = [json.loads(line) for line in (home / "received").read_text().splitlines()]
        assert any(REASON in body for body in model.heard), "the reason never reached the model"
        assert all(message.get("method") != "tools/call" for message in received), "the call reached the server"
        agreed = [message["params"]["protocolVersion"] for message in received if message.get("method") == "initialize"]
        print(f"ok  {words[0]} {run(words[0], '--version')}, {transport}, {agreed[0] if agreed else 'stateless'}", flush=True)
    finally:
        run(*booth, "stop")
        model.shutdown()


toolbooth, server = map(os.path.abspath, sys.argv[1:3])
agents = {agent.__name__: agent for agent in (claude, codex, opencode)}
for name in sys.argv[3:] or agents:
    for transport in ("stdio", "http"):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            trial(toolbooth, server, agents[name], transport, Path(home))
