//! `classify`, `server show`, `server accept`, `server overrule` and `policy recommend`.

mod shell;

use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::Value;
use toolbooth_api::{AcceptChanges, Assessment, Category, GetRecord, GetRecordText, ListChanges, OverruleCategory};
use toolbooth_api::{Preset, RecommendPolicy};
use toolbooth_core::visible;

use crate::{Context, output};

const LARGEST_FILE: u64 = 256 << 20;

#[derive(Args)]
pub struct Classify {
    /// One definition a line, a JSON list of them, or a server's reply to tools/list; - is standard input
    file: PathBuf,
    /// The file has shell lines instead, each as {"command": …, "cwd": …}; show their hazards, and run nothing
    #[arg(long)]
    shell: bool,
}

#[derive(Subcommand)]
pub enum ServerCommand {
    /// Show a server's risk record
    Show {
        server: String,
        /// As a Markdown document
        #[arg(long, conflicts_with = "json")]
        markdown: bool,
    },
    /// Show a server's changed or withheld tools and instructions, and accept them
    Accept {
        server: String,
        /// Only this tool, or `(instructions)`; may be repeated
        #[arg(long = "tool", value_name = "NAME")]
        tools: Vec<String>,
        /// Do not ask, even on a terminal
        #[arg(long)]
        yes: bool,
    },
    /// Put a tool in another category than the classifier did
    Overrule {
        server: String,
        tool: String,
        /// Read, Write, Execute, Destructive, Financial or Other
        #[arg(required_unless_present = "clear")]
        category: Option<Category>,
        /// Go by the classifier again
        #[arg(long, conflicts_with = "category")]
        clear: bool,
    },
}

#[derive(Subcommand)]
pub enum PolicyCommand {
    /// Print a policy that fits a server's tools
    Recommend {
        server: String,
        /// balanced, strict or observe, in place of the `preset` setting
        #[arg(long)]
        preset: Option<Preset>,
    },
}

#[derive(Serialize)]
struct Classified<'a> {
    name: &'a str,
    #[serde(flatten)]
    assessment: Assessment,
}

pub fn classify(context: &Context, Classify { file, shell }: Classify) -> Result<()> {
    let read = || {
        let mut bytes = Vec::new();
        let input: Box<dyn Read> =
            if file.as_os_str() == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(&file)?) };
        input.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= LARGEST_FILE, "it is larger than 256 MiB. Split it.");
        decode(&bytes)
    };
    let text = read().with_context(|| file.display().to_string())?;
    if shell {
        return shell::classify(context, &file, &text);
    }
    let tools = definitions(&text).with_context(|| file.display().to_string())?;
    let rows = tools.iter().map(|tool| Classified {
        name: tool["name"].as_str().unwrap_or_default(),
        assessment: toolbooth_risk::classify(tool),
    });
    if context.json {
        return output::json(rows);
    }
    let row = |Classified { name, assessment }| {
        let Assessment { category, severity, confidence, .. } = assessment;
        [name.into(), category.to_string(), output::word(severity), output::word(confidence)]
    };
    output::table(["TOOL", "CATEGORY", "SEVERITY", "CONFIDENCE"], rows.map(row), "The file defines no tools.");
    Ok(())
}

fn decode(bytes: &[u8]) -> Result<String> {
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let line = || valid.split('\0').next().unwrap_or_default().matches('\n').count() + 1;
    let text = toolbooth_core::text::decode(bytes).map(|(text, _)| text);
    text.with_context(|| {
        format!("line {} is neither UTF-8 nor UTF-16 with a byte order mark. Save the file as UTF-8.", line())
    })
}

fn definitions(text: &str) -> Result<Vec<Value>> {
    // Files that were joined have a byte-order mark each, and DOS ends one with Ctrl-Z.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n");
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    let (mut values, mut tools) = (serde_json::Deserializer::from_str(text).into_iter::<Value>(), Vec::new());
    loop {
        let rest = text.get(values.byte_offset()..).unwrap_or_default().trim_start();
        let line = || text.bytes().take(text.len() - rest.len()).filter(|byte| *byte == b'\n').count() + 1;
        let fix = "Write one definition a line, such as {\"name\": \"search\", \"description\": \"Finds pages.\"}.";
        let found = match values.next() {
            None => return Ok(tools),
            Some(Ok(value)) => listed(value),
            Some(Err(error)) => bail!("what starts on line {} is not JSON: {error}. {fix}", line()),
        };
        if !found.iter().all(|tool| tool["name"].is_string()) {
            bail!("what starts on line {} has a tool without a name. {fix}", line());
        }
        tools.extend(found);
    }
}

/// The tools of a list or of a reply to `tools/list`, or else the value itself.
fn listed(mut value: Value) -> Vec<Value> {
    let is_tool = value.get("name").is_some();
    let list = ["", "/tools", "/result/tools"]
        .into_iter()
        .filter(|_| !is_tool)
        .find_map(|path| value.pointer_mut(path).and_then(Value::as_array_mut).map(std::mem::take));
    list.unwrap_or_else(|| vec![value])
}

pub async fn server(context: &Context, command: ServerCommand) -> Result<()> {
    match command {
        ServerCommand::Show { server, .. } if context.json => {
            let record = context.call(GetRecord { server }).await?;
            let mut row = serde_json::to_value(&record)?;
            for (place, update) in record.updates.iter().enumerate() {
                row["updates"][place]["time"] = output::timestamp(update.time).into();
            }
            output::json([row])?;
        }
        ServerCommand::Show { server, markdown } => {
            output::say(&context.call(GetRecordText { server, markdown }).await?)
        }
        ServerCommand::Accept { server, tools, yes } => accept(context, server, &tools, yes).await?,
        ServerCommand::Overrule { server, tool, category, .. } => {
            let assessment =
                context.call(OverruleCategory { server: server.clone(), tool: tool.clone(), category }).await?;
            if context.json {
                return output::json([Classified { name: &tool, assessment }]);
            }
            output::say(&format!(
                "`{tool}` counts as {}. Its rule is as it was: `toolbooth policy recommend {}` prints one to match.",
                assessment.category,
                output::quoted(&server)
            ));
        }
    }
    Ok(())
}

async fn accept(context: &Context, server: String, tools: &[String], yes: bool) -> Result<()> {
    let gateway = context.gateway().await?;
    let mut changes = gateway.call(ListChanges { server: server.clone() }).await?;
    if let Some(unknown) = tools.iter().find(|name| changes.iter().all(|change| change.tool != **name)) {
        let show = format!("toolbooth server show {}", output::quoted(&server));
        bail!("`{unknown}` does not wait for review, so nothing was accepted. `{show}` lists what does.");
    }
    let left = changes.extract_if(.., |change| !tools.is_empty() && !tools.contains(&change.tool)).count();
    if changes.is_empty() {
        context.tell(&format!("No tool of `{server}` waits for review. `toolbooth server refresh` asks it again."));
        return Ok(());
    }
    if context.json {
        output::json(&changes)?;
    }
    for change in &changes {
        let name = visible(&change.tool).replace('\n', "\\n");
        let heading = match (change.instructions, change.new) {
            (true, _) => "The server's instructions to the model".into(),
            (_, true) => format!("{name} is new"),
            (_, false) => format!("{name} has changed"),
        };
        let warnings: String = change.warnings.iter().map(|warning| format!("Warning: {warning}\n")).collect();
        context.tell(&format!("{heading}:\n{}{warnings}\n", change.diff));
    }
    if !yes && !context.json && std::io::stdin().is_terminal() && std::io::stdout().is_terminal() {
        output::raw("Accept these changes? [y/N] ");
        std::io::Write::flush(&mut std::io::stdout())?;
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "Nothing was accepted.");
    }
    let has_instructions = changes.iter().any(|change| change.instructions);
    let fingerprints = changes.into_iter().map(|change| change.fingerprint).collect();
    match gateway.call(AcceptChanges { server, fingerprints }).await?.len().saturating_sub(left) {
        0 if has_instructions => context.tell("Accepted. A client gets the instructions when it next connects."),
        0 => context.tell("Accepted."),
        more => output::warn(&format!("Accepted, but {more} more changed meanwhile. Run this again to review them.")),
    }
    Ok(())
}

pub async fn policy(context: &Context, PolicyCommand::Recommend { server, preset }: PolicyCommand) -> Result<()> {
    let text = context.call(RecommendPolicy { server, preset }).await?;
    if context.json {
        return output::json([serde_json::json!({"text": text})]);
    }
    output::say(&text);
    Ok(())
}
