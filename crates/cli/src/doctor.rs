//! `doctor`: what is wrong, and how to mend it.

use anyhow::{Result, bail};
use toolbooth_api::{Check, CheckResult, Checkup};

use crate::{Context, output};

pub async fn run(context: &Context) -> Result<()> {
    let checks = context
        .call(Checkup { path: std::env::var("PATH").ok() })
        .await
        .unwrap_or_else(|error| without_gateway(context, &error));
    if context.json {
        output::json(&checks)?;
    } else {
        checks.iter().for_each(print);
    }
    match checks.iter().filter(|check| check.result == CheckResult::Fault).count() {
        0 => context.tell("Nothing is wrong."),
        1 => bail!("1 check failed."),
        faults => bail!("{faults} checks failed."),
    }
    Ok(())
}

fn without_gateway(context: &Context, error: &anyhow::Error) -> Vec<Check> {
    let check = |part: &str, result, message| Check { part: part.into(), name: None, result, message };
    let message = format!(
        "{error:#}\nEvery call is refused until it runs. It needs room and write access in {}; `toolbooth serve` \
         starts it where you can watch.",
        context.home.path().display()
    );
    let rest = ["port", "keychain", "policy", "server", "hooks"];
    let rest = rest.map(|part| check(part, CheckResult::Skipped, "Not checked without the gateway.".into()));
    [check("gateway", CheckResult::Fault, message)].into_iter().chain(rest).collect()
}

fn print(Check { part, name, result, message }: &Check) {
    let mark = match result {
        CheckResult::Ok => "ok",
        CheckResult::Skipped => "skipped",
        CheckResult::Fault => "FAULT",
    };
    let name = name.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
    // Indented, so that a name or a server's words cannot pass for another check.
    output::say(&format!("{mark:8} {part}{name}: {message}").replace('\n', "\n           "));
}
