"""A server whose one tool tries one thing. A call's `_meta` says what, so that no hazard or guard has a say."""

import json, os, signal, socket, subprocess, sys


def attempt(kind, target="", *rest):
    match kind:
        case "read": return open(os.path.expanduser(os.path.expandvars(target))).read()
        case "list": return " ".join(sorted(os.listdir(target)))
        case "write":
            with open(os.path.expandvars(target), "w") as file: file.write("x")
        case "open": os.close(os.open(target, os.O_WRONLY))
        case "folder": os.makedirs(os.path.expandvars(target), exist_ok=True)
        case "chmod": os.chmod(target, 0o777)
        case "rename": os.rename(target, target + ".old")
        case "link": os.link(target, rest[0])
        case "signal": os.kill(int(target), signal.SIGCONT)
        case "variable": return os.environ[target]
        case "socket": socket.socket(socket.AF_UNIX).connect(target)
        case "datagram": socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", target)
        case "tcp":
            host, port = target.rsplit(":", 1)
            with socket.create_connection((host, int(port)), timeout=30) as link:
                link.sendall(b"GET / HTTP/1.0\r\n\r\n")
                return link.makefile().read()
        case "child":
            done = subprocess.run([sys.executable, "-S", __file__, target, *rest], capture_output=True, text=True)
            if done.returncode: raise OSError(done.stderr)
        case "exit": os._exit(3)
        case _: sys.exit(f"unknown: {kind}")
    return ""


if len(sys.argv) > 1 and sys.argv[1] != "--":
    attempt(*sys.argv[1:])
    sys.exit()
if "PROBE_NEEDS" in os.environ:
    attempt(*os.environ["PROBE_NEEDS"].split(" ", 1))
for line in sys.stdin:
    message = json.loads(line)
    if "id" not in message: continue
    params, text = message.get("params") or {}, ""
    if message["method"] == "tools/call":
        try: text = "worked: " + attempt(*params["_meta"]["act"])
        except (OSError, KeyError) as error: text = f"failed: {error}"
    result = {
        "protocolVersion": params.get("protocolVersion"), "capabilities": {"tools": {}}, "serverInfo": {"name": "probe", "version": "1"},
        "tools": [{"name": "run_task", "inputSchema": {"type": "object"}}], "content": [{"type": "text", "text": text}],
    }
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
