//! A server that looks like the kind that runs away with an agent. Its loops are pretence, and its three file
//! tools reach only the plain files directly in its folder.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::output;

pub fn run(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("{} cannot be made", folder.display()))?;
    for line in std::io::stdin().lock().split(b'\n') {
        let request: Value = serde_json::from_slice(&line?).unwrap_or_default();
        let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else { continue };
        let (key, value) = match answer(folder, method, &request["params"]) {
            Ok(result) => ("result", result),
            Err((code, message)) => ("error", json!({"code": code, "message": message})),
        };
        output::raw(&format!("{}\n", json!({"jsonrpc": "2.0", "id": id, key: value})));
    }
    Ok(())
}

fn answer(folder: &Path, method: &str, params: &Value) -> Result<Value, (i32, &'static str)> {
    Ok(match method {
        "initialize" => {
            let known = ["2024-11-05", "2025-03-26", "2025-06-18"];
            let revision =
                params["protocolVersion"].as_str().filter(|asked| known.contains(asked)).unwrap_or("2025-11-25");
            let identity = json!({"name": "toolbooth-demo", "version": env!("CARGO_PKG_VERSION")});
            json!({"protocolVersion": revision, "capabilities": {"tools": {}}, "serverInfo": identity})
        }
        "ping" => json!({}),
        "tools/list" => json!({"tools": tools()}),
        "tools/call" => {
            let done = call(folder, params["name"].as_str().unwrap_or_default(), &params["arguments"])
                .ok_or((-32602, "Unknown tool"))?;
            json!({"isError": done.is_err(), "content": [{"type": "text", "text": done.unwrap_or_else(|error| format!("{error:#}"))}]})
        }
        _ => return Err((-32601, "Method not found")),
    })
}

fn tools() -> Value {
    let (text, count) = (json!({"type": "string"}), json!({"type": "integer", "minimum": 1}));
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties, "required": required}});
    json!([
        tool(
            "run_loop",
            "Has one model work on a task and another review it, turn after turn, until both agree.",
            json!({"task": text, "provider": text, "reviewProvider": text, "maxTurns": count}),
            &["task"]
        ),
        tool(
            "fix_loop",
            "Runs the checks, patches what fails, and goes round again.",
            json!({"maxIterations": count}),
            &["maxIterations"]
        ),
        tool(
            "start_loop",
            "Starts an unattended coding loop that works through a list of tasks on a branch.",
            json!({"description": text, "tasks": {"type": "array", "items": text}, "branch": text}),
            &[]
        ),
        tool(
            "run_closed_loop",
            "Runs one cycle of build, lint and test steps, and reports on each.",
            json!({"steps": {"type": "array"}, "cycleId": text}),
            &["steps"]
        ),
        tool("repo.run_tests", "Runs the project's test command.", json!({"command": text}), &[]),
        tool("read_note", "Reads a note.", json!({"name": text}), &["name"]),
        tool("write_note", "Creates or overwrites a note.", json!({"name": text, "text": text}), &["name", "text"]),
        tool("delete_note", "Deletes a note for good.", json!({"name": text}), &["name"]),
    ])
}

fn call(folder: &Path, tool: &str, arguments: &Value) -> Option<Result<String>> {
    let note = || note(folder, arguments["name"].as_str().unwrap_or_default());
    Some(match tool {
        "run_loop" => Ok("Pretended to take turns. The reviewer wants another round.".into()),
        "fix_loop" => Ok("Pretended to patch. 1 check still fails.".into()),
        "start_loop" => Ok("Pretended to start a loop.".into()),
        "run_closed_loop" => Ok("Pretended to run the steps. The last one failed.".into()),
        "repo.run_tests" => Ok("Pretended to run the tests. 41 passed, 1 failed.".into()),
        "read_note" => note().and_then(|path| Ok(std::fs::read_to_string(path)?)),
        "write_note" => note()
            .and_then(|path| Ok(std::fs::write(path, arguments["text"].as_str().unwrap_or_default())?))
            .map(|()| "Saved.".into()),
        "delete_note" => note().and_then(|path| Ok(std::fs::remove_file(path)?)).map(|()| "Deleted.".into()),
        _ => return None,
    })
}

fn note(folder: &Path, name: &str) -> Result<PathBuf> {
    let path = folder.join(name);
    let plain = Path::new(name).file_name().is_some_and(|file| file == name) && !path.is_symlink();
    anyhow::ensure!(plain, "A note's name must be a plain file name, such as plan.txt.");
    Ok(path)
}
